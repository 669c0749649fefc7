/** A drawing of an ELF file's sections and segments, tied to its bytes. */

import type { Piece, Range } from 'tabcc';
import { type BinarySource, type Inspected, loadBinary } from './binary.ts';
import { type Child, fill, h } from './dom.ts';
import { type Region, regionsOf } from './elf-regions.ts';
import { byteSize, count, hex, targetName, withAddend } from './format.ts';
import { Rows } from './rows.ts';
import { holderOf, holds, itemAt, sourceAt } from './selection.ts';
import { type StageHost, type StageView, stageView } from './stage.ts';
import { css, mount } from './theme.ts';

const MOST_REGIONS = 300;
/** The characters in a row of 16 bytes. */
const WIDE_ROW = 71;

const STYLES = css`
  .tabcc-elf-map {
    .whole {
      display: flex;
      flex: none;
      gap: 1px;
      height: 14px;
      margin: 10px 12px 4px;
      overflow: hidden;
      border-radius: 4px;
      i {
        min-width: 2px;
        background: var(--colour);
        cursor: pointer;
      }
    }
    .summary {
      padding: 0 12px 8px;
      border-bottom: 1px solid var(--border);
      color: var(--quiet);
    }
    .halves {
      display: flex;
      flex: 1 1 auto;
      min-height: 0;
    }
    .regions {
      display: grid;
      flex: 0 0 clamp(200px, 30%, 260px);
      grid-template-columns: minmax(0, 1fr) auto;
      align-content: start;
      gap: 2px 0;
      padding: 8px 12px;
      overflow: auto;
      border-right: 1px solid var(--border);
      &:has(.segment) {
        flex-basis: clamp(250px, 33%, 340px);
      }
      button {
        grid-column: 1;
        justify-content: space-between;
        min-height: 24px;
        padding: 0 8px;
        border: none;
        border-left: 4px solid var(--colour);
        border-radius: 4px;
        background: color-mix(in srgb, var(--colour) 15%, transparent);
        &:hover,
        &[aria-current='true'] {
          box-shadow: inset 0 0 0 1.5px var(--colour);
        }
        code {
          overflow: hidden;
          font-size: 12px;
          text-overflow: ellipsis;
        }
      }
      .absent {
        border-left-style: dotted;
        background: repeating-linear-gradient(
          -45deg,
          color-mix(in srgb, var(--colour) 18%, transparent) 0 3px,
          transparent 3px 7px
        );
      }
    }
    .segment {
      display: flex;
      grid-column: 2;
      align-items: center;
      gap: 6px;
      font: 11px/12px var(--mono);
      &::before {
        content: '';
        align-self: stretch;
        width: 6px;
        margin-left: 4px;
        border: 1.5px solid var(--quiet);
        border-left: none;
        border-radius: 0 4px 4px 0;
      }
      span {
        white-space: pre;
      }
    }
    .tabcc-rows {
      font-size: calc(var(--code-size) - 1px);
    }
    .byte {
      display: inline-block;
      padding: 0 0.5ch;
      background: color-mix(in srgb, var(--colour) 13%, transparent);
      &.outside {
        background: none;
        color: var(--quiet);
      }
      &.lit {
        background: var(--lit);
        font-weight: 600;
      }
      &.patched {
        box-shadow: inset 0 -2px var(--error);
      }
      &.chosen {
        outline: 1.5px solid var(--text);
        outline-offset: -1.5px;
      }
    }
    .tabcc-row.lit {
      background: none;
    }
    @container (width < 520px) {
      .halves {
        flex-direction: column;
      }
      .regions,
      .regions:has(.segment) {
        flex: 0 1 42%;
        border-right: none;
        border-bottom: 1px solid var(--border);
      }
      .tabcc-rows {
        flex-basis: 0;
      }
    }
  }
`;

function summary({ name, bytes, elf }: Inspected): string {
  const kind = { object: 'relocatable object', library: 'shared library', executable: 'executable' }[elf.kind];
  const linking = elf.kind === 'executable' ? (elf.interpreter ? 'dynamic ' : 'static ') : '';
  const target = targetName(elf.target);
  const extras = [
    elf.kind === 'executable' && `starts at 0x${hex(elf.entry)}`,
    elf.libraries.length > 0 && `needs ${elf.libraries.join(', ')}`,
  ];
  return [name, `${target} ${linking}${kind}`, count(bytes.length, 'byte'), ...extras].filter(Boolean).join(' · ');
}

/** A bracket beside each run of regions that one segment loads. */
function brackets(regions: Region[], { elf }: Inspected): HTMLElement[] {
  return regions.flatMap(({ segment: index }, row) => {
    const segment = elf.segments[index ?? -1];
    if (!segment || regions[row - 1]?.segment === index) return [];
    const length = [...regions.slice(row), undefined].findIndex((region) => region?.segment !== index);
    const title = `A segment: ${byteSize(segment.memorySize)} of memory`;
    const label = h('span', `LOAD ${segment.permissions}\n`, h('span.tabcc-quiet', `0x${hex(segment.address)}`));
    return [h('div.segment', { title, style: { 'grid-row': `${row + 1} / span ${length}` } }, label)];
  });
}

export function createElfMapView(parent: ParentNode, host: StageHost, source: BinarySource): StageView {
  const element = mount(parent, 'tabcc-elf-map', STYLES);
  let file: Inspected | undefined;
  let [regions, stored]: [Region[], Region[]] = [[], []];
  let [relocations, lit]: [{ offset: number; size: number; text: string }[], Piece[]] = [[], []];
  let selection: Range | undefined;
  let [width, chosen] = [8, -1];
  let buttons: HTMLButtonElement[] = [];

  const [whole, title] = [h('div.whole', { ariaHidden: 'true' }), h('p.summary')];
  const list = h('div.regions', { role: 'group', ariaLabel: 'Sections' });
  const halves = h('div.halves', list);
  const caption = h(
    'p.tabcc-caption',
    { ariaLive: 'polite' },
    'Choose a section or a byte. Any relocations are underlined in red.',
  );
  element.append(whole, title, halves, caption);

  function drawByte(offset: number, byte: number): HTMLElement {
    const region = holderOf(stored, offset);
    const span = h('span.byte', { attributes: { 'data-offset': String(offset) } }, hex(byte, 2));
    if (region) span.style.setProperty('--colour', region.colour);
    span.classList.toggle('outside', !region);
    span.classList.toggle('lit', Boolean(holderOf(lit, offset)));
    span.classList.toggle('patched', Boolean(holderOf(relocations, offset)));
    span.classList.toggle('chosen', offset === chosen);
    return span;
  }

  const rows = new Rows<number>(halves, {
    label: 'Bytes',
    draw(start) {
      const bytes = [...(file?.bytes.subarray(start, start + width) ?? [])];
      const letters = String.fromCharCode(...bytes.map((byte) => (byte >= 32 && byte < 127 ? byte : 0xb7)));
      return [
        h('span.tabcc-quiet', `${hex(start, Math.max(4, hex(file?.bytes.length ?? 0).length))} `),
        ...bytes.map((byte, index) => drawByte(start + index, byte)),
        h('span.tabcc-quiet', `${'   '.repeat(width - bytes.length)} ${letters}`),
      ];
    },
    isLit(start) {
      const piece = itemAt(lit, start + width - 1);
      return piece !== undefined && piece.offset + piece.size > start;
    },
    onChoose: (start, hit) => chooseByte(Number(hit?.getAttribute('data-offset') ?? start)),
  });

  function describe(offset: number, { elf }: Inspected): Child[] {
    const region = holderOf(stored, offset);
    const symbol = elf.symbols.find(
      (symbol) => symbol.offset !== null && symbol.offset <= offset && offset < symbol.offset + symbol.size,
    );
    const instruction = elf.code.map((code) => holderOf(code.instructions, offset)).find(Boolean);
    const facts = [
      region ? `in ${region.name}` : 'padding between sections',
      symbol && `part of ${symbol.name}`,
      instruction?.text.replace(/\s+/g, ' '),
      holderOf(relocations, offset)?.text,
    ];
    return [h('code', `0x${hex(offset)}`), facts.filter(Boolean).join(' · ')];
  }

  function markRegion(region: Region | undefined): void {
    buttons.forEach((button, index) => (button.ariaCurrent = String(regions[index] === region)));
  }

  function chooseByte(offset: number): void {
    if (!file) return;
    chosen = offset;
    fill(caption, ...describe(offset, file));
    markRegion(holderOf(stored, offset));
    const place = sourceAt(file.map, offset);
    if (place) host.onSelect?.(place);
    rows.draw();
  }

  function chooseRegion(region: Region): void {
    const address = region.section?.address ? `at 0x${hex(region.section.address)} in memory` : '';
    fill(caption, h('code', region.name), [region.purpose, address].filter(Boolean).join(' · '));
    markRegion(region);
    chosen = region.size > 0 ? region.offset : -1;
    rows.reveal(Math.floor(region.offset / width));
  }

  function showBytes(): void {
    const letterWidth = parseFloat(getComputedStyle(rows.element).fontSize) * 0.61;
    const room = halves.clientWidth - (list.offsetWidth < halves.clientWidth ? list.offsetWidth : 0);
    const [old, top] = [width, rows.element.scrollTop];
    if (room > 0) width = room > (WIDE_ROW + 2) * letterWidth ? 16 : 8;
    const length = Math.ceil((file?.bytes.length ?? 0) / width);
    rows.show({ length, at: (index) => (index < length ? index * width : undefined) });
    if (width !== old) rows.element.scrollTop = (top * old) / width;
  }
  new ResizeObserver(showBytes).observe(halves);

  function draw(latest: Inspected): void {
    file = latest;
    regions = regionsOf(file.elf);
    stored = regions.filter((region) => region.size > 0);
    relocations = file.elf.relocations
      .flatMap(({ offset, size, type, symbol, addend }) =>
        offset === null ? [] : [{ offset, size, text: `${type} ${withAddend(symbol, addend)}` }],
      )
      .sort((a, b) => a.offset - b.offset);
    const drawn = regions.slice(0, MOST_REGIONS);
    buttons = drawn.map((region, row) => {
      const size = region.section?.size ?? region.size;
      const style = {
        '--colour': region.colour,
        'grid-row': String(row + 1),
        height: `${Math.min(56, 24 + Math.sqrt(size) / 5)}px`,
      };
      const properties = {
        style,
        title: region.purpose,
        className: region.size ? '' : 'absent',
        onclick: () => chooseRegion(region),
      };
      return h('button', properties, h('code', region.name), h('span', byteSize(size)));
    });
    const more = regions.length > drawn.length && h('p.tabcc-quiet', `and ${regions.length - drawn.length} more`);
    fill(list, ...buttons, ...brackets(drawn, file), more);
    const slice = (region: Region): HTMLElement =>
      h('i', {
        title: region.name,
        onclick: () => chooseRegion(region),
        style: { '--colour': region.colour, 'flex-grow': String(region.size) },
      });
    fill(whole, ...stored.slice(0, MOST_REGIONS).map(slice));
    title.textContent = summary(file);
    lit = file.map.filter((piece) => holds(selection, piece.source));
    showBytes();
  }

  return stageView(element, {
    load: () => loadBinary(host, source),
    draw,
    light(range) {
      selection = range;
      lit = file?.map.filter((piece) => holds(range, piece.source)) ?? [];
      rows.light();
    },
  });
}
