/** The project's files and folders, with ways to add, rename and delete them. */

import type { Contents } from 'tabcc';
import { fill, h } from '../views/dom.ts';
import type { Editor } from '../views/editor.ts';
import { baseName, count } from '../views/format.ts';
import { icon, iconButton } from '../views/icons.ts';
import { askForName, askToConfirm, attempt, element } from './page.ts';
import { InputError, firstToOpen } from './project.ts';
import type { Workspace } from './workspace.ts';

const folded = new Set<string>();

/** The files at a path or under it. */
function within(workspace: Workspace, path: string): string[] {
  const paths = [...workspace.project.files.keys(), ...workspace.products.keys()];
  return paths.filter((other) => other === path || other.startsWith(`${path}/`));
}

export function askForNewFile(workspace: Workspace, then: () => void): void {
  askForName('New file', 'A name such as lib/util.c also makes its folder.', '', (path) => {
    if (workspace.contents(path) !== undefined) throw new InputError(`There is already a file named “${path}”.`);
    workspace.update(new Map([[path, '']]));
    workspace.open(path);
    setTimeout(then);
  });
}

function rename(workspace: Workspace, editor: Editor, path: string): void {
  askForName(`Rename ${baseName(path)}`, 'To move it, change the folders in its name.', path, (to) => {
    if (to === path) return;
    if (within(workspace, to).length > 0) throw new InputError(`There is already something named “${to}”.`);
    const [paths, { open }] = [within(workspace, path), workspace.settings];
    const moved = (old: string): string => to + old.slice(path.length);
    workspace.update(new Map(paths.map((old): [string, Contents] => [moved(old), workspace.contents(old) ?? ''])), [
      path,
      ...paths,
    ]);
    for (const old of paths) editor.rename(old, moved(old));
    if (paths.includes(open)) workspace.open(moved(open));
  });
}

async function remove(workspace: Workspace, path: string): Promise<void> {
  const paths = within(workspace, path);
  const what = paths[0] === path ? path : `${path}, with its ${count(paths.length, 'file')},`;
  const isAgreed =
    workspace.products.has(path) || (await askToConfirm('Delete', `${what} will be gone for good.`, 'Delete'));
  if (isAgreed) workspace.update(new Map(), [path, ...paths]);
}

/** Adds files to the project, and asks before any takes the place of a different one. */
export async function addFiles(workspace: Workspace, files: Map<string, Contents>): Promise<void> {
  const old = workspace.project.files;
  const clashes = [...files]
    .filter(([path, contents]) => old.has(path) && old.get(path) !== contents)
    .map(([path]) => path);
  const names = clashes.slice(0, 5).join(', ') + (clashes.length > 5 ? ' and more' : '');
  if (clashes.length > 0 && !(await askToConfirm('Replace', `This project already has ${names}.`, 'Replace'))) return;
  workspace.update(files);
  workspace.open(firstToOpen(files));
}

export function drawFileList(workspace: Workspace, editor: Editor): void {
  const { files, open } = workspace.project;

  function row(path: string, main: HTMLButtonElement): HTMLElement {
    main.dataset.path = path;
    const renaming = iconButton('pencil', `Rename ${path}`, () => rename(workspace, editor, path));
    const deleting = iconButton('bin', `Delete ${path}`, () => void attempt(() => remove(workspace, path)));
    return h('div.entry', main, h('span.tools', renaming, deleting));
  }

  function file(path: string): HTMLElement {
    const isProduct = !files.has(path);
    const properties = {
      ariaCurrent: String(path === open),
      title: isProduct ? `${path} was built, and is not saved` : path,
      onclick: () => workspace.open(path),
    };
    const kind = typeof (files.get(path) ?? workspace.products.get(path)) === 'string' ? 'file' : 'chip';
    return h(
      'li',
      row(path, h(isProduct ? 'button.product' : 'button', properties, icon(kind), h('span', baseName(path)))),
    );
  }

  function folder(path: string, paths: string[]): HTMLElement {
    const isOpen = !folded.has(path);
    const onclick = (): void => {
      if (!folded.delete(path)) folded.add(path);
      drawFileList(workspace, editor);
    };
    const button = h('button', { ariaExpanded: String(isOpen), onclick }, icon('folder'), h('span', baseName(path)));
    return h('li', row(path, button), isOpen && h('ul', ...entries(`${path}/`, paths)));
  }

  function entries(prefix: string, paths: string[]): HTMLElement[] {
    const folderOf = (path: string): string => path.slice(0, Math.max(0, path.indexOf('/', prefix.length)));
    const folders = Map.groupBy(paths, folderOf);
    const plain = folders.get('') ?? [];
    folders.delete('');
    return [...[...folders].map(([path, inner]) => folder(path, inner)), ...plain.map(file)];
  }

  const sorted = (paths: Iterable<string>): string[] =>
    [...paths].sort(new Intl.Collator(undefined, { numeric: true }).compare);
  const [list, focused] = [element('file-list'), (document.activeElement as HTMLElement | null)?.dataset.path];
  fill(list, ...entries('', [...sorted(files.keys()), ...sorted(workspace.products.keys())]));
  if (focused !== undefined)
    [...list.querySelectorAll('button')].find((button) => button.dataset.path === focused)?.focus();
}
