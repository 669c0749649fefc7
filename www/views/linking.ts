/** A drawing of the link: which file supplies each symbol, and why each member of a library came in. */

import type { LinkStory, LinkedFile, Range } from 'tabcc';
import { fill, h, svg } from './dom.ts';
import { byteSize, count } from './format.ts';
import { holds } from './selection.ts';
import { type StageHost, type StageView, loaded, stageView } from './stage.ts';
import { css, hueOf, mount } from './theme.ts';

const ROW = 30;
const MOST_NEEDS = 150;
const MOST_MEMBERS = 400;

const STYLES = css`
  .tabcc-linking {
    h2 + p {
      margin-bottom: 10px;
      color: var(--quiet);
    }
    h2:not(:first-child) {
      margin-top: 22px;
    }
    code {
      font-size: 12px;
    }
    .graph {
      display: grid;
      grid-template-columns: fit-content(30%) minmax(14px, 1fr) fit-content(34%) minmax(14px, 1fr) fit-content(34%);
      grid-auto-rows: ${ROW}px;
      align-items: center;
      max-width: 720px;
      svg {
        width: 100%;
        height: 100%;
        overflow: visible;
      }
      path {
        fill: none;
        stroke: hsl(var(--hue) 55% 58%);
        stroke-width: 1.5;
        vector-effect: non-scaling-stroke;
        &.lit {
          stroke: var(--lit-edge);
          stroke-width: 3;
        }
      }
      > :not(svg) {
        display: block;
        min-height: 24px;
        padding: 0 8px;
        overflow: hidden;
        border: 1px solid hsl(var(--hue) 55% 58%);
        border-radius: 6px;
        background: hsl(var(--hue) 70% 60% / 0.12);
        font: 12px/22px var(--mono);
        text-overflow: ellipsis;
        white-space: nowrap;
      }
      .symbol {
        border-color: var(--border);
        border-radius: 12px;
        background: var(--background);
        &.lit {
          border-color: var(--lit-edge);
          background: var(--lit);
        }
      }
      .missing {
        border: 1px dashed var(--error);
        background: none;
        color: var(--error);
      }
      .linker,
      .optional {
        border: 1px dashed var(--quiet);
        background: none;
      }
    }
    ul {
      max-width: 720px;
      padding: 0;
      list-style: none;
    }
    li li {
      margin-left: 6px;
      padding-left: 10px;
      border-left: 1px solid var(--border);
    }
    .member {
      display: flex;
      align-items: center;
      gap: 8px;
      padding: 1px 4px;
      white-space: nowrap;
      .why {
        flex: 1;
        overflow: hidden;
        color: var(--quiet);
        text-overflow: ellipsis;
      }
      i {
        flex: none;
        height: 6px;
        border-radius: 3px;
        background: hsl(212 62% 60%);
      }
      .size {
        flex: 0 0 7ch;
        color: var(--quiet);
        text-align: right;
      }
    }
    pre {
      margin-top: 6px;
      color: var(--quiet);
      font-size: 12px;
      white-space: pre-wrap;
      overflow-wrap: anywhere;
    }
  }
`;

const NO_SUPPLIER = { missing: 'nothing defines it', linker: 'the linker', optional: 'not needed', supplied: '' };

interface Edge {
  user: number;
  need: LinkedFile['needs'][number];
  row: number;
}

function fileLabel({ name, archive }: LinkedFile): (HTMLElement | string)[] {
  return archive ? [name, h('span.tabcc-quiet', ` ${archive}`)] : [name];
}

/** Puts each box level with the middle one of its edges, so that no two share a row. */
function place(edges: Edge[], keyOf: (edge: Edge) => string): Map<string, { row: number; edge: Edge }> {
  const boxes = new Map<string, { row: number; edge: Edge }>();
  for (const edge of edges) {
    if (boxes.has(keyOf(edge))) continue;
    const own = edges.filter((other) => keyOf(other) === keyOf(edge));
    const row = own[(own.length - 1) >> 1]?.row ?? edge.row;
    boxes.set(keyOf(edge), { row, edge });
  }
  return boxes;
}

export function createLinkingView(parent: ParentNode, host: StageHost): StageView {
  const element = mount(parent, 'tabcc-linking', STYLES);
  const page = element.appendChild(h('div.tabcc-page', { tabIndex: 0, role: 'group', ariaLabel: 'The link' }));
  let story: LinkStory | undefined;
  let selection: Range | undefined;
  /** What is lit when the selection holds a use of each file's symbol. */
  let lamps: { user: number; symbol: string; elements: Element[] }[] = [];

  function graph({ files, patches }: LinkStory): HTMLElement[] {
    const isShown = (file: LinkedFile): boolean => !file.isBundled || file.name === 'crt1.o';
    const all = files.flatMap((file, user) => (isShown(file) ? file.needs : []).map((need) => ({ user, need })));
    const wanted = all.filter(({ user, need }) => !files[user]?.isBundled || /main$/.test(need.symbol));
    const isMissing = ({ need }: (typeof all)[number]): number => Number(need.status === 'missing');
    const edges = wanted
      .sort(
        (a, b) => a.user - b.user || isMissing(b) - isMissing(a) || (a.need.supplier ?? -1) - (b.need.supplier ?? -1),
      )
      .slice(0, MOST_NEEDS)
      .map((edge, row) => ({ ...edge, row }));
    const supplierKey = ({ need }: Edge): string => String(need.supplier ?? need.status);
    const [users, suppliers] = [place(edges, (edge) => String(edge.user)), place(edges, supplierKey)];

    const at = (column: number, row: number, file?: number | null): { style: Record<string, string> } => ({
      style: { 'grid-area': `${row + 1} / ${column}`, '--hue': hueOf(file ?? 0) },
    });
    const curve = (from: number, to: number, file: number | null): SVGElement => {
      const path = svg('path', { d: `M0 ${from + 0.5}C.5 ${from + 0.5} .5 ${to + 0.5} 1 ${to + 0.5}` });
      path.style.setProperty('--hue', hueOf(file ?? 5));
      return path;
    };
    const [left, right] = [2, 4].map((column) => {
      const wires = svg('svg', {
        viewBox: `0 0 1 ${edges.length}`,
        preserveAspectRatio: 'none',
        'aria-hidden': 'true',
      });
      wires.style.gridArea = `1 / ${column} / span ${edges.length}`;
      return wires;
    }) as [SVGElement, SVGElement];

    const symbols = edges.map((edge) => {
      const { user, need, row } = edge;
      const supplier = files[need.supplier ?? -1];
      const wires = [
        left.appendChild(curve(users.get(String(user))?.row ?? row, row, user)),
        right.appendChild(curve(row, suppliers.get(supplierKey(edge))?.row ?? row, need.supplier)),
      ];
      const use = patches.find((patch) => patch.file === user && patch.symbol === need.symbol && patch.source)?.source;
      const ariaLabel = `${need.symbol}: needed by ${files[user]?.name ?? ''}, from ${supplier?.name ?? NO_SUPPLIER[need.status]}`;
      const properties = { ...at(3, row), ariaLabel, title: ariaLabel, onclick: () => use && host.onSelect?.(use) };
      const button = h('button.symbol', properties, need.symbol);
      lamps.push({ user, symbol: need.symbol, elements: [button, ...wires] });
      return button;
    });
    const boxes = [
      ...[...users.values()].map(({ row, edge: { user } }) =>
        h('span', at(1, row, user), ...fileLabel(files[user] as LinkedFile)),
      ),
      ...[...suppliers.values()].map(({ row, edge: { need } }) => {
        const file = files[need.supplier ?? -1];
        return h(
          `span.${need.status}`,
          at(5, row, need.supplier),
          ...(file ? fileLabel(file) : [NO_SUPPLIER[need.status]]),
        );
      }),
    ];
    for (const box of boxes) box.ariaHidden = 'true';
    if (edges.length === 0) return [h('p', 'No file needs anything from another.')];
    const more = wanted.length > edges.length ? [h('p.tabcc-quiet', `and ${wanted.length - edges.length} more`)] : [];
    return [h('div.graph', left, right, ...boxes, ...symbols), ...more];
  }

  function members({ files }: LinkStory): HTMLElement {
    const largest = Math.max(1, ...files.map((file) => (file.archive ? file.size : 0)));
    const taken = files
      .map((file, index) => ({ ...file, index }))
      .filter((file) => file.archive)
      .slice(0, MOST_MEMBERS);
    const item = (file: LinkedFile, index: number): HTMLElement => {
      const why = file.reason
        ? ['for ', h('code', file.reason.symbol)]
        : [file.archive ? 'as the whole archive was asked for' : ''];
      const bar = h('i', { style: { width: `${Math.max(2, (file.archive ? file.size / largest : 0) * 64)}px` } });
      const row = h(
        'div.member',
        h('code', ...fileLabel(file)),
        h('span.why', ...why),
        file.archive && bar,
        h('span.size', byteSize(file.size)),
      );
      if (file.reason?.neededBy != null)
        lamps.push({ user: file.reason.neededBy, symbol: file.reason.symbol, elements: [row] });
      const brought = taken.filter((member) => member.reason?.neededBy === index);
      return h('li', row, brought.length > 0 && h('ul', ...brought.map((member) => item(member, member.index))));
    };
    const isRoot = (file: LinkedFile, index: number): boolean =>
      file.archive ? file.reason?.neededBy == null : taken.some((member) => member.reason?.neededBy === index);
    const roots = [...files.entries()].filter(([index, file]) => isRoot(file, index));
    return h(
      'ul',
      ...roots
        .sort(([, a], [, b]) => Number(a.isBundled) - Number(b.isBundled))
        .map(([index, file]) => item(file, index)),
    );
  }

  function light(range: Range | undefined): void {
    selection = range;
    const used = story?.patches.filter((patch) => holds(range, patch.source)) ?? [];
    for (const { user, symbol, elements } of lamps) {
      const isLit = used.some((patch) => patch.file === user && patch.symbol === symbol);
      for (const lamp of elements) lamp.classList.toggle(lamp.matches('.member') ? 'tabcc-mark' : 'lit', isLit);
    }
  }

  function draw(latest: LinkStory): void {
    [story, lamps] = [latest, []];
    const taken = story.files.filter((file) => file.archive);
    const size = byteSize(taken.reduce((sum, file) => sum + file.size, 0));
    fill(
      page,
      h('h2', 'Who supplies each symbol'),
      h('p', 'Each file on the left uses names that it does not define. The linker finds them on the right.'),
      ...graph(story),
      h('h2', 'Why each library member came in'),
      h(
        'p',
        `A member is taken only for a symbol that is still missing, and may then need others. That brought ${count(taken.length, 'member')}, of ${size}.`,
      ),
      members(story),
      h('h2', 'The command'),
      h('pre', story.command.join(' ')),
    );
    light(selection);
  }

  return stageView(element, {
    async load() {
      const compilation = await host.compile(['link', 'map']);
      return loaded(compilation, compilation.link);
    },
    draw,
    light,
  });
}
