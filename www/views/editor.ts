/** The source editor. Tab indents; Escape and then Tab moves the focus on. */

import { defaultKeymap, history, historyKeymap, indentLess, indentMore, insertTab } from '@codemirror/commands';
import { bracketMatching, indentOnInput } from '@codemirror/language';
import { lintKeymap, setDiagnostics } from '@codemirror/lint';
import { search, searchKeymap } from '@codemirror/search';
import { Annotation, EditorState, type Extension, type StateCommand, StateEffect } from '@codemirror/state';
import { EditorView, highlightActiveLineGutter, highlightSpecialChars, keymap, lineNumbers } from '@codemirror/view';
import type { Diagnostic, Layout, Place, Range } from 'tabcc';
import { breakpointGutter, breakpointLines, toggleBreakpoint } from './editor/breakpoints.ts';
import { applyFix, markers } from './editor/diagnostics.ts';
import { languageOf } from './editor/languages.ts';
import { marks, setMarks } from './editor/marks.ts';
import { type Numbering, offsetOf, placeAt } from './editor/positions.ts';
import { layoutOnHover } from './editor/struct-layout.ts';
import { STYLES } from './editor/styles.ts';
import { isSameFile } from './selection.ts';
import { mount } from './theme.ts';

export interface EditorOptions {
  /** The text has changed. `text()` gives it, which for a large file is worth putting off. */
  onChange?(): void;
  /** The user moved the cursor. */
  onCursor?(place: Place): void;
  /** Ctrl+Enter. */
  onRun?(): void;
  /** Gives a margin for breakpoints. */
  onBreakpoints?(): void;
  /** Lets a struct show its layout when it is pointed at. */
  layouts?(): Promise<Layout[]>;
}

export interface OpenOptions {
  readOnly?: boolean;
  /** The number of the first line, where lines before it are hidden. */
  firstLine?: number;
}

export interface Editor {
  readonly element: HTMLElement;
  /** Shows a file. Its undo history, cursor and breakpoints last while other files are shown. */
  open(path: string, text: string, options?: OpenOptions): void;
  /** Gives what is remembered of a file that is not shown to its new path. */
  rename(from: string, to: string): void;
  /** Drops what is remembered of every file. */
  forgetFiles(): void;
  text(): string;
  /** Underlines those that are in the open file. */
  showDiagnostics(diagnostics: readonly Diagnostic[]): void;
  /** Applies a diagnostic's edits to the open file. */
  fix(diagnostic: Diagnostic): void;
  /** Lights the shared selection, and with `scrolls` brings it into sight. */
  select(range: Range | undefined, scrolls?: boolean): void;
  /** Tints the lines of these places, as the assembly view tints their instructions. */
  tint(places: readonly Place[]): void;
  /** Marks the line at which a program has stopped or crashed. */
  point(line: number | undefined, kind?: 'stop' | 'crash'): void;
  /** Puts the cursor at a place in the open file, and the focus in the editor. */
  goTo(place: Pick<Place, 'line' | 'column'>): void;
  /** The lines that have breakpoints, by file. */
  breakpoints(): Map<string, number[]>;
}

/** Marks a change that the page made, and not the user. */
const fromOutside = Annotation.define<boolean>();

/** Types an indent where the cursor is, and moves whole lines only when some text is selected. */
function indent(usesTabs: boolean): StateCommand {
  return (target) => {
    const { state } = target;
    if (usesTabs) return insertTab(target);
    if (state.readOnly || !state.selection.main.empty) return indentMore(target);
    const column = state.selection.main.head - state.doc.lineAt(state.selection.main.head).from;
    target.dispatch(state.update(state.replaceSelection(' '.repeat(4 - (column % 4))), { userEvent: 'input' }));
    return true;
  };
}

/** The one change that turns a text into another, which leaves the marks outside it where they are. */
function difference(old: string, text: string): { from: number; to: number; insert: string } {
  let [from, kept] = [0, 0];
  while (from < old.length && old[from] === text[from]) from++;
  while (kept < Math.min(old.length, text.length) - from && old.at(-1 - kept) === text.at(-1 - kept)) kept++;
  return { from, to: old.length - kept, insert: text.slice(from, text.length - kept) };
}

export function createEditor(parent: ParentNode, options: EditorOptions = {}): Editor {
  const element = mount(parent, 'tabcc-editor', STYLES);
  const view = new EditorView({ parent: element, root: element.getRootNode() as Document | ShadowRoot });
  const kept = new Map<
    string,
    { state: EditorState; firstLine: number; settings: string; scroll: ReturnType<EditorView['scrollSnapshot']> }
  >();
  let file: (Numbering & { settings: string }) | undefined;
  // A site's own hotkeys must not take what is typed here.
  element.onkeydown = element.onkeyup = (event): void => void (event.key.length === 1 && event.stopPropagation());
  // A list of errors, or a phone's keyboard, may take the room that the cursor was in.
  new ResizeObserver(() => view.hasFocus && view.dispatch({ scrollIntoView: true })).observe(element);

  function extensions(numbering: Numbering, readOnly: boolean): Extension {
    const { extension, usesTabs } = languageOf(numbering.path);
    const run = (): boolean => (options.onRun?.(), Boolean(options.onRun));
    return [
      extension,
      options.onBreakpoints ? breakpointGutter(options.onBreakpoints) : [],
      lineNumbers({
        formatNumber: (line) => String(line + numbering.firstLine - 1),
        domEventHandlers: { click: (_, line) => Boolean(options.onBreakpoints) && toggleBreakpoint(view, line.from) },
      }),
      [history(), bracketMatching(), indentOnInput(), highlightSpecialChars(), highlightActiveLineGutter()],
      search({ top: true }),
      marks,
      options.layouts ? layoutOnHover(numbering, options.layouts) : [],
      EditorState.readOnly.of(readOnly),
      keymap.of([
        { key: 'Mod-Enter', run },
        { key: 'Tab', run: indent(usesTabs), shift: indentLess },
      ]),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
      EditorView.contentAttributes.of({ 'aria-label': `Source of ${numbering.path}`, tabindex: '0' }),
      EditorView.updateListener.of(({ docChanged, selectionSet, state, transactions }) => {
        if (transactions.some((transaction) => transaction.annotation(fromOutside))) return;
        if (docChanged) options.onChange?.();
        if (selectionSet) options.onCursor?.(placeAt(state.doc, numbering, state.selection.main.head));
      }),
    ];
  }

  function open(path: string, contents: string, { readOnly = false, firstLine = 1 }: OpenOptions = {}): void {
    const [text, settings] = [contents.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'), `${readOnly} ${firstLine}`];
    if (file?.path !== path || file.settings !== settings) {
      if (file) kept.set(file.path, { ...file, state: view.state, scroll: view.scrollSnapshot() });
      const earlier = kept.get(path)?.settings === settings ? kept.get(path) : undefined;
      kept.delete(path);
      file = { path, firstLine, settings };
      view.setState(earlier?.state ?? EditorState.create({ doc: text, extensions: extensions(file, readOnly) }));
      view.dispatch({
        effects: [earlier?.scroll ?? EditorView.scrollIntoView(0), setMarks.of({ lit: [], tints: [], stop: [] })],
      });
    }
    const old = view.state.doc.toString();
    if (old !== text) view.dispatch({ changes: difference(old, text), annotations: fromOutside.of(true) });
  }

  const numbering = (): Numbering => file ?? { path: '', firstLine: 1 };
  const offset = (place: Pick<Place, 'line' | 'column'>): number => offsetOf(view.state.doc, numbering(), place);
  const isShown = ({ file, line }: Place): boolean => {
    const { path, firstLine } = numbering();
    return isSameFile(file, path) && line >= firstLine && line < firstLine + view.state.doc.lines;
  };
  const scrollTo = (at: number): ReturnType<typeof EditorView.scrollIntoView> =>
    EditorView.scrollIntoView(at, { yMargin: 60 });

  return {
    element,
    open,
    rename(from, to) {
      const earlier = kept.get(from);
      if (!earlier) return;
      const { state, firstLine } = earlier;
      const effects = StateEffect.reconfigure.of(extensions({ path: to, firstLine }, state.readOnly));
      kept.delete(from);
      kept.set(to, { ...earlier, state: state.update({ effects }).state });
      if (file?.path !== to) return;
      file = undefined;
      open(to, view.state.doc.toString(), { readOnly: state.readOnly, firstLine });
    },
    forgetFiles() {
      kept.clear();
      file = undefined;
    },
    text: () => view.state.doc.toString(),
    showDiagnostics(diagnostics) {
      view.dispatch(setDiagnostics(view.state, markers(view.state, numbering(), diagnostics, isShown)));
    },
    fix: (diagnostic) => applyFix(view, numbering(), diagnostic),
    select(range, scrolls = false) {
      const lit = range && isShown(range.start) ? [{ from: offset(range.start), to: offset(range.end) }] : [];
      view.dispatch({ effects: [setMarks.of({ lit }), ...(scrolls ? lit.map(({ from }) => scrollTo(from)) : [])] });
    },
    tint(places) {
      const lines = [...new Set(places.filter(isShown).map((place) => place.line))];
      view.dispatch({
        effects: setMarks.of({ tints: lines.map((line) => ({ line, from: offset({ line, column: 1 }) })) }),
      });
    },
    point(line, kind = 'stop') {
      const stop = line === undefined ? [] : [{ kind, from: offset({ line, column: 1 }) }];
      view.dispatch({ effects: [setMarks.of({ stop }), ...stop.map(({ from }) => scrollTo(from))] });
    },
    goTo(place) {
      view.dispatch({ selection: { anchor: offset(place) }, effects: scrollTo(offset(place)) });
      view.focus();
    },
    breakpoints() {
      const states = [...kept].map(([path, { state }]) => [path, state] as const);
      if (file) states.push([file.path, view.state]);
      return new Map(states.map(([path, state]) => [path, breakpointLines(state)]));
    },
  };
}
