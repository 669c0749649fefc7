/** Keeps a flood of output from queueing up in front of the screen. */

import type { Terminal } from '@xterm/xterm';

/** Past this many bytes that wait to be drawn, the oldest are dropped. */
const MOST_WAITING = 1 << 17;

export function pacedWriter(terminal: Terminal): (bytes: Uint8Array) => void {
  let waiting: Uint8Array[] = [];
  let isDrawing = false;

  function draw(): void {
    let room = MOST_WAITING;
    const newest = waiting.toReversed().map((bytes) => {
      const kept = bytes.subarray(Math.max(0, bytes.length - room));
      room -= kept.length;
      return kept;
    });
    isDrawing = waiting.length > 0;
    waiting = [];
    for (const bytes of newest.reverse()) if (bytes.length > 0) terminal.write(bytes);
    if (isDrawing) terminal.write('', draw);
  }

  return (bytes) => {
    waiting.push(bytes);
    if (!isDrawing) draw();
  };
}
