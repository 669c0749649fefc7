/** The open file: text in the editor, an ELF file in the ELF views, and anything else as a note. */

import type { Contents, Place } from 'tabcc';
import { fill, h } from '../views/dom.ts';
import { type Editor, type EditorOptions, createEditor } from '../views/editor.ts';
import { byteSize } from '../views/format.ts';
import { projectPath } from '../views/selection.ts';
import { attempt, element, messageOf } from './page.ts';
import { Panel, elfViews } from './panel.ts';
import { bytesOf, elfKind } from './project.ts';
import type { Workspace } from './workspace.ts';

export class SourcePane {
  readonly editor: Editor;
  readonly #other = element('other-file');
  #shown: { path: string; contents: Contents | undefined } | undefined;

  constructor(options: EditorOptions) {
    this.editor = createEditor(element('editor'), options);
  }

  reset(): void {
    this.#shown = undefined;
    this.editor.forgetFiles();
  }

  /** Makes the pane agree with the workspace. */
  show(workspace: Workspace): void {
    const path = workspace.settings.open;
    const contents = workspace.contents(path);
    element('file-name').textContent = path;
    if (this.#shown?.path === path && this.#shown.contents === contents && typeof contents !== 'string') return;
    this.#shown = { path, contents };
    element('editor').hidden = typeof contents !== 'string';
    this.#other.hidden = typeof contents === 'string';
    fill(this.#other);
    if (typeof contents === 'string') this.editor.open(path, contents, { readOnly: workspace.products.has(path) });
    else if (contents === undefined) this.#note('This project has no files. Add one, or drop some here.');
    else if (elfKind(contents)) this.#showElf(workspace, path, bytesOf(contents));
    else this.#showOther(workspace, path, contents);
  }

  goTo(workspace: Workspace, place: Place): void {
    const path = projectPath(place.file);
    if (!workspace.project.files.has(path)) return;
    if (path !== workspace.settings.open) workspace.open(path);
    this.editor.goTo(place);
  }

  #note(text: string, button?: HTMLElement): void {
    fill(this.#other, h('div.tabcc-empty', h('p', text), button));
  }

  #showElf(workspace: Workspace, name: string, bytes: Uint8Array<ArrayBuffer>): void {
    const panel = new Panel(
      this.#other,
      `Views of ${name}`,
      elfViews(async () => ({ name, bytes, map: [] })),
      {
        compile: async () => (await workspace.toolchain()).compile(),
        inspect: async (file, options) => (await workspace.toolchain()).inspect(file, options),
      },
    );
    panel.show().catch((error: unknown) => panel.element.isConnected && this.#note(`${name}: ${messageOf(error)}`));
  }

  #showOther(workspace: Workspace, path: string, bytes: Uint8Array): void {
    const wide = { fffe: 'UTF-16', feff: 'UTF-16BE' }[bytes.subarray(0, 2).toHex()];
    if (bytes.includes(0) && !wide)
      return this.#note(`${path} holds ${byteSize(bytes.length)} that are not text. The terminal can look inside it.`);
    const encoding = wide ?? 'Windows-1252';
    const convert = (): void => workspace.update(new Map([[path, new TextDecoder(encoding).decode(bytes)]]));
    const button = h('button', { onclick: () => attempt(convert) }, `Convert it from ${encoding}`);
    this.#note(`${path} is not in UTF-8, so it cannot be edited as it is.`, button);
  }
}
