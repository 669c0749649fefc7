/** Highlighting and indentation, by a file's name. */

import { cppLanguage } from '@codemirror/lang-cpp';
import { HighlightStyle, StreamLanguage, indentUnit, syntaxHighlighting } from '@codemirror/language';
import { EditorState, type Extension } from '@codemirror/state';
import { tags } from '@lezer/highlight';
import { REGISTER } from '../highlight.ts';

const colours = syntaxHighlighting(
  HighlightStyle.define([
    { tag: [tags.keyword, tags.standard(tags.typeName), tags.null, tags.bool], class: 'tabcc-keyword' },
    { tag: [tags.string, tags.character], class: 'tabcc-string' },
    { tag: [tags.number, tags.escape], class: 'tabcc-number' },
    { tag: [tags.typeName, tags.atom], class: 'tabcc-name' },
    { tag: tags.processingInstruction, class: 'tabcc-directive' },
    { tag: [tags.labelName, tags.function(tags.definition(tags.variableName))], class: 'tabcc-label' },
    { tag: tags.comment, class: 'tabcc-comment' },
  ]),
);

const register = new RegExp(`^(?:${REGISTER})`);

const assembly = StreamLanguage.define({
  startState: () => ({ isInComment: false, hasName: false }),
  languageData: { commentTokens: { line: '//' } },
  token(stream, state) {
    if (stream.sol()) state.hasName = false;
    if (state.isInComment || stream.match('/*')) {
      state.isInComment = !stream.match(/.*?\*\//);
      if (state.isInComment) stream.skipToEnd();
      return 'comment';
    }
    if (stream.eatSpace()) return null;
    if (stream.match(/^#\s*(include|define|undef|if|ifdef|ifndef|else|elif|endif)\b/)) return 'processingInstruction';
    // On AArch64 a # among the operands starts a number.
    if (stream.match(state.hasName ? /^(\/\/|#(\s|$)).*/ : /^(\/\/|#).*/)) return 'comment';
    if (stream.match(/^"([^"\\]|\\.)*"?/)) return 'string';
    if (!state.hasName && stream.match(/^[\w.$]+:/)) return 'labelName';
    if (!state.hasName && stream.match(/^[\w.]+/)) {
      state.hasName = true;
      return stream.current().startsWith('.') ? 'processingInstruction' : 'keyword';
    }
    if (stream.match(register)) return 'atom';
    if (stream.match(/^[$#]?-?\d\w*/)) return 'number';
    if (!stream.match(/^[\w.]+/) && stream.next() === ';') state.hasName = false;
    return null;
  },
});

const makefile = StreamLanguage.define({
  languageData: { commentTokens: { line: '#' } },
  token(stream) {
    if (stream.match(/^#.*/)) return 'comment';
    if (stream.sol() && stream.match(/^[\w.]+(?=\s*[:+?]*=)/)) return 'atom';
    if (stream.sol() && stream.match(/^[^\s:#][^:#=]*(?=:)/)) return 'labelName';
    if (stream.match(/^\$(\([^()]*\)|\{[^{}]*\}|.)/)) return 'atom';
    stream.next();
    return null;
  },
});

export function languageOf(path: string): { extension: Extension; usesTabs: boolean } {
  const tabs = [colours, indentUnit.of('\t'), EditorState.tabSize.of(8)];
  if (/\.[sS]$/.test(path)) return { extension: [assembly, tabs], usesTabs: true };
  if (/(^|\/)(GNUm|[Mm])akefile$|\.mk$/.test(path)) return { extension: [makefile, tabs], usesTabs: true };
  return { extension: [/\.[chi]$/.test(path) ? [cppLanguage, colours] : [], indentUnit.of('    ')], usesTabs: false };
}
