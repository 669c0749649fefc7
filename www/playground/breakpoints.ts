/** Keeps a debugging session's breakpoints the same as the editor's. */

import type { DebugSession } from 'tabcc';
import { notify } from './page.ts';

/** The function takes each breakpoint as `file:line`, and gives whether any is set. */
export function breakpointFollower(session: DebugSession): (wanted: string[]) => Promise<boolean> {
  const ids = new Map<string, Promise<number | undefined>>();

  async function set(place: string): Promise<number | undefined> {
    try {
      return (await session.setBreakpoint(place)).id;
    } catch {
      return void notify(`There is no code at ${place} or after it, so that breakpoint is not set.`);
    }
  }

  return async (wanted) => {
    for (const [place, id] of ids) {
      if (wanted.includes(place)) continue;
      ids.delete(place);
      // It fails only if the session has ended.
      id.then((id) => (id === undefined ? undefined : session.removeBreakpoint(id))).catch(() => {});
    }
    for (const place of wanted) if (!ids.has(place)) ids.set(place, set(place));
    return (await Promise.all(ids.values())).some((id) => id !== undefined);
  };
}
