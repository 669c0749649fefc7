/** The selection at every stage at once: its tokens, its instructions, their bytes, and the linker's patches. */

import type { Compilation, Elf, Range } from 'tabcc';
import { type Child, fill, h } from './dom.ts';
import { hex, hexBytes, withAddend } from './format.ts';
import { highlight } from './highlight.ts';
import { arithmetic, patchedBytes } from './patches.ts';
import { drawTokens } from './preprocessed.ts';
import { holds } from './selection.ts';
import { type StageHost, type StageView, loaded, stageView } from './stage.ts';
import { css, mount } from './theme.ts';

const MOST_LINES = 40;

const STYLES = css`
  .tabcc-journey {
    .tabcc-page {
      display: flex;
      flex-direction: column;
    }
    section {
      position: relative;
      padding: 0 0 16px 20px;
      &::before {
        content: '';
        position: absolute;
        top: 5px;
        left: 0;
        width: 10px;
        height: 10px;
        border-radius: 50%;
        background: var(--accent);
      }
      &:not(:last-child)::after {
        content: '';
        position: absolute;
        inset: 19px auto -1px 4px;
        border-left: 2px solid var(--border);
      }
    }
    h2 span {
      margin-left: 8px;
      color: var(--quiet);
      font-weight: normal;
    }
    pre {
      margin-top: 5px;
      padding: 7px 12px;
      border: 1px solid var(--border);
      border-radius: 8px;
      white-space: pre-wrap;
      overflow-wrap: anywhere;
    }
    .gap {
      color: var(--error);
      font-weight: 600;
    }
  }
`;

interface Journey {
  compilation: Compilation;
  object: Elf | undefined;
}

function step(title: string, remark: string, lines: Child[][]): HTMLElement {
  const rows = lines.slice(0, MOST_LINES).map((parts) => h('div', ...parts));
  const more = lines.length > MOST_LINES && h('div.tabcc-quiet', `and ${lines.length - MOST_LINES} more`);
  return h('section', h('h2', title, h('span', remark)), lines.length > 0 && h('pre', ...rows, more));
}

function steps({ compilation: { units, link }, object: elf }: Journey, range: Range): HTMLElement[] {
  const { preprocessed, assembly, object } = units[0] ?? {};
  const tokens = preprocessed?.tokens.filter((token) => holds(range, token.source)) ?? [];
  const texts = assembly?.text.split('\n') ?? [];
  const runs = assembly?.map.filter((run) => holds(range, run.source)) ?? [];
  const instructions = runs.flatMap((run) => texts.slice(run.first - 1, run.last));
  const pieces = object?.map.filter((piece) => holds(range, piece.source)) ?? [];
  const patches = link?.patches.filter((patch) => holds(range, patch.source)) ?? [];
  if (tokens.length + instructions.length === 0) return [];

  const encoded = pieces.slice(0, MOST_LINES + 1).map(({ offset, size }) => {
    const inside =
      elf?.relocations.filter((gap) => gap.offset !== null && gap.offset >= offset && gap.offset < offset + size) ?? [];
    const isGap = (at: number): boolean =>
      inside.some((gap) => at >= (gap.offset ?? 0) && at < (gap.offset ?? 0) + gap.size);
    const bytes = [...(object?.bytes.subarray(offset, offset + Math.min(size, 16)) ?? [])];
    return [
      ...bytes.map((byte, index) => h(isGap(offset + index) ? 'span.gap' : 'span', `${hex(byte, 2)} `)),
      ...inside.map((gap) =>
        h(
          'span.tabcc-quiet',
          `${' '.repeat(Math.max(0, 7 - size) * 3)} ${gap.type} ${withAddend(gap.symbol, gap.addend)}`,
        ),
      ),
    ];
  });
  const patched = patches.map((patch) => {
    const supplier =
      link?.files[link.files[patch.file]?.needs.find((need) => need.symbol === patch.symbol)?.supplier ?? -1];
    const origin = supplier
      ? ` It comes from ${supplier.name}${supplier.archive ? ` in ${supplier.archive}` : ''}.`
      : '';
    return [
      hexBytes(patch.before),
      ' → ',
      ...patchedBytes(patch),
      h('div.tabcc-quiet', (arithmetic(patch) + origin).trim()),
    ];
  });
  const expansion = drawTokens(tokens, (token) => h('span', ...highlight(token.text, 'c')), { indents: false });
  return [
    ...(preprocessed ? [step('Preprocessed', 'the tokens that the compiler sees', [expansion])] : []),
    step(
      'Assembly',
      instructions.length > 0 ? 'the instructions for it' : 'it needs no instructions of its own',
      instructions.map((line) => highlight(line.trim(), 'assembly')),
    ),
    ...(encoded.length > 0 ? [step('Object', 'their bytes, with any relocations', encoded)] : []),
    ...(encoded.length > 0 && link
      ? [
          step(
            'Executable',
            patches.length > 0 ? 'what the linker patched' : 'the linker patched nothing here',
            patched,
          ),
        ]
      : []),
  ];
}

export function createJourneyView(parent: ParentNode, host: StageHost): StageView {
  const element = mount(parent, 'tabcc-journey', STYLES);
  const page = element.appendChild(
    h('div.tabcc-page', { tabIndex: 0, role: 'group', ariaLabel: 'The selection at each stage' }),
  );
  let journey: Journey | undefined;
  let selection: Range | undefined;

  function draw(): void {
    const sections = journey && selection ? steps(journey, selection) : [];
    fill(
      page,
      ...sections,
      sections.length === 0 &&
        h('p.tabcc-empty', 'Click a call or a statement in the source, to follow it through every stage.'),
    );
  }

  draw();
  return stageView(element, {
    async load() {
      const compilation = await host.compile(['preprocessed', 'assembly', 'object', 'link', 'map']);
      const { assembly, object } = compilation.units[0] ?? {};
      return loaded(compilation, assembly && { compilation, object: object && (await host.inspect?.(object.bytes)) });
    },
    // Only a selection gives it anything to draw, and that is lit next.
    draw: (latest) => (journey = latest),
    light: (range) => ((selection = range), draw()),
  });
}
