/** Each relocation that the linker applied, with its bytes before and after. */

import type { LinkStory, Patch, Range } from 'tabcc';
import { type Child, checkbox, fill, h } from './dom.ts';
import { explainRelocation } from './elf-tables.ts';
import { hex, hexBytes, withAddend } from './format.ts';
import { Rows, addHeading } from './rows.ts';
import { holds } from './selection.ts';
import { type StageHost, type StageView, loaded, stageView } from './stage.ts';
import { mount } from './theme.ts';

/** The bytes after the patch, of which those that changed stand out. */
export function patchedBytes({ before, after }: Patch): Child[] {
  const style = { color: 'var(--error)', 'font-weight': '600' };
  return after.flatMap((byte, index) => [
    index > 0 && ' ',
    byte === before[index] ? hex(byte, 2) : h('span', { style }, hex(byte, 2)),
  ]);
}

/** The sum that the linker did, where it is a plain distance. */
export function arithmetic({ type, symbol, symbolAddress, addend, address, after }: Patch): string {
  const distance = symbolAddress + addend - address;
  const [start, isX86] = [`${symbol} is at 0x${hex(symbolAddress)}`, type.startsWith('R_X86')];
  const word = after.length === 4 ? new DataView(Uint8Array.from(after).buffer).getInt32(0, true) : NaN;
  // A call through the PLT, or a load from the GOT, does not lead to the symbol itself.
  if (symbolAddress === 0) return '';
  if ((isX86 ? word : (word << 6) >> 4) !== distance) return `${start}.`;
  const signed = (number: number): string => `${number < 0 ? '−' : ''}0x${hex(Math.abs(number))}`;
  const term = addend === 0 ? '' : ` ${addend < 0 ? '−' : '+'} ${Math.abs(addend)}`;
  return `${start}, and 0x${hex(symbolAddress)}${term} − 0x${hex(address)} = ${signed(distance)}.`;
}

export function createPatchesView(parent: ParentNode, host: StageHost): StageView {
  const element = mount(parent, 'tabcc-patches');
  let story: LinkStory | undefined;
  let selection: Range | undefined;
  let [isAll, room] = [false, 11];
  let chosen: Patch | undefined;

  element.append(
    h(
      'div.tabcc-bar',
      checkbox('In the library too', isAll, (checked) => ((isAll = checked), story && draw(story))),
    ),
  );
  const rows = new Rows<Patch>(element, {
    label: 'Patches',
    draw: (patch) => [
      h('span.tabcc-quiet', hex(patch.address).padEnd(9)),
      hexBytes(patch.before).padEnd(room),
      h('span.tabcc-quiet', ' → '),
      ...patchedBytes(patch),
      ' '.repeat(room + 3 - patch.after.length * 3),
      `${withAddend(patch.symbol, patch.addend)} `.padEnd(20),
      h('span.tabcc-keyword', patch.type),
      isAll && h('span.tabcc-quiet', `  in ${story?.files[patch.file]?.name ?? ''}`),
    ],
    isLit: (patch) => holds(selection, patch.source),
    onHover: (patch) => explain(patch ?? chosen),
    onChoose(patch) {
      explain((chosen = patch));
      if (patch.source) host.onSelect?.(patch.source);
    },
  });
  const heading = addHeading(rows);
  const caption = element.appendChild(h('p.tabcc-caption', { ariaLive: 'polite' }));

  function explain(patch: Patch | undefined): void {
    if (patch) fill(caption, ...explainRelocation(patch), ` ${arithmetic(patch)}`);
    else fill(caption, 'Once everything has an address, the linker fills each gap that the assembler left.');
  }

  function draw(latest: LinkStory): void {
    story = latest;
    const shown = story.patches.filter(
      ({ file, section }) => isAll || (!latest.files[file]?.isBundled && section !== '.eh_frame'),
    );
    room = shown.some((patch) => patch.after.length > 4) ? 23 : 11;
    heading.textContent = `${'Address'.padEnd(9)}${'Before'.padEnd(room + 3)}${'After'.padEnd(room + 2)}${'Symbol'.padEnd(20)}Type`;
    rows.show(shown, 'The linker had nothing to patch in your files.');
    explain((chosen = undefined));
  }

  return stageView(element, {
    async load() {
      const compilation = await host.compile(['link', 'map']);
      return loaded(compilation, compilation.failedStage ? undefined : compilation.link);
    },
    draw,
    light(range) {
      selection = range;
      rows.light();
    },
  });
}
