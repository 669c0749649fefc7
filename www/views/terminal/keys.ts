/** Which keys are typed into the terminal, and which are left to the page: the clipboard's, and the way out. */

import type { Terminal } from '@xterm/xterm';

export function takeKeys(terminal: Terminal, type: (data: string) => void): void {
  let [wasEscape, isKeyDown] = [false, false];
  // For a screen reader's sake, xterm.js ignores text that comes without a key: dictation, or a picked emoji.
  terminal.textarea?.addEventListener('input', (event) => {
    const { inputType, data } = event as InputEvent;
    if (terminal.options.screenReaderMode && !isKeyDown && inputType === 'insertText' && data) type(data);
  });
  terminal.attachCustomKeyEventHandler((event) => {
    isKeyDown = event.type !== 'keyup' && !event.metaKey;
    if (event.type !== 'keydown') return true;
    if (event.key.length === 1) event.stopPropagation();
    const leaves = event.key === 'Tab' && (wasEscape || event.shiftKey);
    wasEscape = event.key === 'Escape';
    const isClipboard = event.ctrlKey && (event.key === 'v' || (event.key === 'c' && terminal.hasSelection()));
    return !leaves && !isClipboard;
  });
  terminal.onData(type);
}
