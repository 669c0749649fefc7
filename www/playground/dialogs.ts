/** The dialogs for projects and for sharing. */

import { fill, h } from '../views/dom.ts';
import { count } from '../views/format.ts';
import { icon, iconButton } from '../views/icons.ts';
import { askForName, askToConfirm, attempt, openDialog } from './page.ts';
import { InputError, type Project, newProject } from './project.ts';
import { toFragment } from './share-format.ts';
import { deleteProject, storedProject, storedProjects } from './store.ts';
import type { StoredProject } from './stored-format.ts';

/** Some chat programs and mail readers cut a longer link. */
const LONG_LINK = 8000;

export interface ProjectActions {
  current: { id: string; name: string };
  open(stored: StoredProject): Promise<void>;
  create(project: Project): Promise<void>;
  rename(name: string): void;
  /** The open project has been deleted. */
  leave(): Promise<void>;
  pickZip(): void;
  exportZip(): Promise<void>;
}

export async function openProjects(actions: ProjectActions): Promise<void> {
  const list = h('ul.choices');
  const closing = (action: () => unknown) => (): Promise<void> => (dialog.close(), attempt(action));
  const named =
    (accept: (name: string) => void) =>
    (name: string): void => {
      if (name === '') throw new InputError('A project needs a name.');
      accept(name);
    };
  const create = (): void =>
    askForName(
      'New project',
      '',
      'Untitled',
      named((name) => void attempt(() => actions.create(newProject(name)))),
    );
  const rename = (): void => askForName('Rename this project', '', actions.current.name, named(actions.rename));
  const dialog = openDialog(
    'Projects',
    h(
      'div.actions.start',
      h('button.primary', { onclick: closing(create) }, icon('plus'), 'New'),
      h('button', { onclick: closing(rename) }, icon('pencil'), 'Rename'),
      h('button', { onclick: closing(actions.pickZip) }, icon('upload'), 'Import zip'),
      h('button', { onclick: closing(actions.exportZip) }, icon('save'), 'Export zip'),
    ),
    list,
    h(
      'p.tabcc-quiet',
      'Projects are saved as you type, in this browser only. A browser may clear what a site has stored, so export what matters.',
    ),
  );

  async function remove({ id, name }: StoredProject): Promise<void> {
    if (!(await askToConfirm('Delete', `“${name}” and all its files will be gone for good.`, 'Delete'))) return;
    await deleteProject(id);
    if (id === actions.current.id) await actions.leave();
    await draw();
  }

  function item(stored: StoredProject): HTMLElement {
    const when = new Date(stored.modified).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
    const onclick = closing(async () => actions.open((await storedProject(stored.id)) ?? stored));
    const details = h('span.tabcc-quiet', `${count(stored.files.length, 'file')} · ${when}`);
    const button = h(
      'button.choice',
      { ariaCurrent: String(stored.id === actions.current.id), onclick },
      h('strong', stored.name),
      details,
    );
    return h(
      'li',
      button,
      iconButton('bin', `Delete ${stored.name}`, () => void attempt(() => remove(stored))),
    );
  }

  async function draw(): Promise<void> {
    const projects = await storedProjects().catch(() => undefined);
    const none = projects ? 'Nothing is saved yet.' : 'This browser does not let the page store anything.';
    fill(list, ...(projects ?? []).map(item), !projects?.length && h('li.tabcc-empty', none));
  }

  await draw();
}

export async function openShare(project: Project): Promise<void> {
  const link = location.origin + location.pathname + (await toFragment(project));
  const field = h('input', { value: link, readOnly: true, ariaLabel: 'Link', onfocus: () => field.select() });
  const result = h('span.tabcc-quiet', { role: 'status' });

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(link);
      result.textContent = 'Copied.';
    } catch {
      field.focus();
      result.textContent = 'Copy it from the field.';
    }
  }

  openDialog(
    'Share',
    h(
      'p',
      `The link holds a copy of this project's ${count(project.files.size, 'file')} and its settings. Nothing is sent to a server.`,
    ),
    field,
    link.length > LONG_LINK &&
      h('p.warned', `It is ${count(link.length, 'character')} long, and some apps may cut it short.`),
    h('div.actions', result, h('button.primary', { autofocus: true, onclick: copy }, icon('link'), 'Copy the link')),
  );
}
