/** What every part of the page uses: its elements, notices, questions, and saving a file. */

import { VERBATIM, type Child, h } from '../views/dom.ts';
import { baseName } from '../views/format.ts';
import { iconButton } from '../views/icons.ts';

const NOTICE_MILLISECONDS = 7000;

export function element<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export interface NoticeOptions {
  /** A notice replaces an earlier one of the same topic. */
  topic?: string;
  isError?: boolean;
  /** A notice with a button, or an error, stays until it is dismissed. */
  action?: [label: string, act: () => unknown];
}

export function withdraw(topic: string): void {
  element(`notice-${topic}`)?.remove();
}

export function notify(message: string, { topic = 'general', isError = false, action }: NoticeOptions = {}): void {
  if (element(`notice-${topic}`)?.firstChild?.textContent === message) return;
  withdraw(topic);
  const notice = h(
    isError ? 'div.notice.error' : 'div.notice',
    { id: `notice-${topic}`, role: isError ? 'alert' : null },
    h('p', message),
    action && h('button.primary', { onclick: () => attempt(action[1]) }, action[0]),
    iconButton('close', 'Dismiss', () => notice.remove()),
  );
  element('notices').append(notice);
  if (!isError && !action) setTimeout(() => notice.remove(), NOTICE_MILLISECONDS);
}

export function messageOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).replace(/^tabcc: /, '');
}

/** Does what the user asked for, and says so if it fails. */
export async function attempt(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    notify(messageOf(error), { isError: true });
  }
}

/** Shows a modal dialog, which Escape and a click outside it close. */
export function openDialog(title: string, ...content: Child[]): HTMLDialogElement {
  const heading = h(
    'div.heading',
    h('h2', title),
    iconButton('close', 'Close', () => dialog.close()),
  );
  const dialog: HTMLDialogElement = h('dialog', { ariaLabel: title }, h('div', heading, ...content));
  dialog.onpointerdown = (event): void => void (event.target === dialog && dialog.close());
  dialog.addEventListener('close', () => dialog.remove());
  document.body.appendChild(dialog).showModal();
  return dialog;
}

export function askToConfirm(title: string, message: string, verb: string): Promise<boolean> {
  const cancel = h('button', { autofocus: true, onclick: () => dialog.close() }, 'Cancel');
  const agree = h('button.primary', { onclick: () => dialog.close('yes') }, verb);
  const dialog = openDialog(title, h('p', message), h('div.actions', cancel, agree));
  return new Promise((resolve) => dialog.addEventListener('close', () => resolve(dialog.returnValue === 'yes')));
}

/** Asks for a name until `accept` takes one without throwing, or the user gives up. */
export function askForName(title: string, hint: string, initial: string, accept: (name: string) => void): void {
  const input = h('input', {
    value: initial,
    ariaLabel: 'Name',
    autofocus: true,
    required: true,
    attributes: VERBATIM,
  });
  const remark = h('p.tabcc-quiet', { ariaLive: 'polite' }, hint);
  const form = h('form', input, remark, h('div.actions', h('button.primary', 'OK')));
  const dialog = openDialog(title, form);
  input.setSelectionRange(initial.lastIndexOf('/') + 1, /\.\w+$|$/.exec(initial)?.index ?? 0);
  form.onsubmit = (event): void => {
    event.preventDefault();
    try {
      accept(input.value.trim().normalize());
      dialog.close();
    } catch (error) {
      Object.assign(remark, { className: 'failed', textContent: messageOf(error) });
    }
  };
}

export function saveAs(name: string, contents: BlobPart): void {
  // With any other type, a browser adds an extension to an executable's name.
  const href = URL.createObjectURL(new Blob([contents], { type: 'application/octet-stream' }));
  h('a', { href, download: baseName(name) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
