/** A reader's edits, kept in local storage under the page's path and the element's `save` attribute. */

const VERSION = 1;

export interface Saved {
  /** Each file's text by name, as edited and as it was on the page then. */
  edited: Record<string, string>;
  original: Record<string, string>;
}

export function keyOf(element: Element): string | undefined {
  const name = element.getAttribute('save');
  return name === null ? undefined : `tabcc:example:${location.pathname.replace(/index\.html$/, '')}:${name}`;
}

export function load(element: Element): Saved | undefined {
  const key = keyOf(element);
  try {
    const stored = JSON.parse((key && localStorage.getItem(key)) ?? 'null') as (Saved & { version: number }) | null;
    return stored?.version === VERSION ? stored : undefined;
  } catch {
    // A sandboxed frame has no storage. That is reported when there is something to save.
    return undefined;
  }
}

/** Throws if the browser refuses. Without edits, it forgets them. */
export function save(element: Element, saved: Saved | undefined): void {
  const key = keyOf(element);
  if (key === undefined) return;
  if (saved) localStorage.setItem(key, JSON.stringify({ version: VERSION, ...saved }));
  else localStorage.removeItem(key);
}
