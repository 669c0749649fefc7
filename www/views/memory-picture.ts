/** The stack and the heap as boxes, with an arrow from each pointer to what it points at. */

import type { DebugValue, HeapBlock, MemoryPicture } from 'tabcc';
import { type Child, fill, h, svg } from './dom.ts';
import { count } from './format.ts';
import { adopt, css } from './theme.ts';

const STYLES = css`
  .tabcc-picture {
    position: relative;
    display: grid;
    grid-template-columns: minmax(min-content, max-content) minmax(min-content, max-content);
    align-items: start;
    gap: 0 clamp(28px, 9cqw, 64px);
    width: max-content;
    max-width: 100%;
    padding-right: 28px;
    font: 12px/20px var(--mono);
    h2 {
      margin-bottom: 4px;
      color: var(--quiet);
      font: 600 12px var(--sans);
    }
    .box {
      min-width: 110px;
      margin-bottom: 12px;
      border: 1px solid var(--border);
      border-radius: 8px;
      > p {
        padding: 1px 8px;
        border-radius: 7px 7px 0 0;
        background: var(--panel);
      }
      > .members,
      > .value {
        margin: 5px 8px 6px;
      }
      &.current {
        border-color: var(--success);
      }
      &.freed,
      &.lost {
        border: 1px dashed var(--error);
      }
    }
    .members {
      display: grid;
      grid-template-columns: auto 1fr;
      align-items: start;
      gap: 2px 8px;
      > :nth-child(odd) {
        padding-top: 1px;
        text-align: right;
      }
    }
    .value {
      max-width: 300px;
      padding: 0 6px;
      border: 1px solid var(--border);
      border-radius: 4px;
      overflow-wrap: anywhere;
      &.members {
        padding: 3px 6px;
      }
      &.changed {
        background: var(--lit);
      }
    }
    .box > .value.members {
      padding: 0;
      border: none;
    }
    .value.elements {
      display: flex;
      flex-wrap: wrap;
      gap: 2px;
      padding: 0;
      border: none;
      &:has(> .elements) {
        flex-direction: column;
      }
    }
    .dot {
      color: var(--accent);
      text-align: center;
    }
    .bad {
      color: var(--error);
    }
    svg {
      position: absolute;
      width: 100%;
      height: 100%;
      overflow: visible;
      pointer-events: none;
    }
    g {
      fill: var(--accent);
      stroke: var(--accent);
      stroke-width: 1.5;
      &.dangling {
        fill: var(--error);
        stroke: var(--error);
      }
      :first-child {
        fill: none;
      }
    }
  }
`;

interface Target {
  start: bigint;
  size: number;
  element: HTMLElement;
}

/** From the middle of a pointer's cell to the nearer side of its target, as a curve with a head. */
function arrow(from: DOMRect, to: DOMRect, origin: DOMRect): SVGElement[] {
  const [x, y] = [from.left + from.width / 2 - origin.left, from.top + from.height / 2 - origin.top];
  const isRightwards = to.left > from.right;
  const [endX, endY] = [
    (isRightwards ? to.left : to.right) - origin.left,
    to.top + Math.min(to.height / 2, 11) - origin.top,
  ];
  const side = isRightwards ? -1 : 1;
  const bulge = Math.max(from.right - origin.left, endX) + Math.min(40, 20 + Math.abs(endY - y) / 8);
  const [first, second] = isRightwards ? [(from.right - origin.left + endX) / 2 + 8, endX - 30] : [bulge, bulge];
  return [
    svg('path', { d: `M${x} ${y}C${first} ${y} ${second} ${endY} ${endX + side * 6} ${endY}` }),
    svg('path', { d: `M${endX + side} ${endY}l${side * 6} -3v6z` }),
  ];
}

/** To an element in the middle of an array, which has room only above and below it. */
function arrowToElement(from: DOMRect, to: DOMRect, origin: DOMRect): SVGElement[] {
  const [x, y] = [from.left + from.width / 2 - origin.left, from.top + from.height / 2 - origin.top];
  const side = from.top > to.top ? 1 : -1;
  const [endX, endY] = [to.left + to.width / 2 - origin.left, (side > 0 ? to.bottom : to.top) - origin.top - side * 2];
  return [
    svg('path', { d: `M${x} ${y}Q${endX} ${y} ${endX} ${endY + side * 6}` }),
    svg('path', { d: `M${endX} ${endY}l-3 ${side * 6}h6z` }),
  ];
}

export function createMemoryPicture(parent: Element): { draw(picture: MemoryPicture): void } {
  adopt(parent, STYLES);
  const element = parent.appendChild(h('div.tabcc-picture'));
  const arrows = svg('svg', { 'aria-hidden': 'true' });
  let targets: Target[] = [];
  let pointers: { value: DebugValue; element: HTMLElement }[] = [];
  let [texts, earlier] = [new Map<string, string>(), new Map<string, string>()];

  function drawValue(value: DebugValue): HTMLElement {
    const { kind, children = [], address, text, type, length = 0 } = value;
    const cell = h('div.value', { title: address ? `${type} at ${address}` : type });
    if (address) targets.push({ start: BigInt(address), size: value.size, element: cell });
    if (kind === 'struct') {
      cell.classList.add('members');
      fill(cell, ...members(children));
    } else if (kind === 'array' && !text.startsWith('"') && children.length > 0) {
      cell.classList.add('elements');
      fill(cell, ...children.map(drawValue), length > children.length && h('span.tabcc-quiet', `… ${length} in all`));
    } else {
      const key = `${address ?? value.name} ${type}`;
      cell.classList.toggle('changed', earlier.has(key) && earlier.get(key) !== text);
      cell.classList.toggle('bad', value.targetState === 'invalid' || value.targetState === 'freed');
      texts.set(key, text);
      fill(cell, value.targetState === 'null' ? 'NULL' : text);
      if (value.target && (value.targetState === 'live' || value.targetState === 'freed'))
        pointers.push({ value, element: cell });
    }
    return cell;
  }

  function members(values: DebugValue[]): HTMLElement[] {
    return values.flatMap((value) => [h('span', value.name), drawValue(value)]);
  }

  function box(kind: string, title: Child[], variables: DebugValue[]): HTMLElement {
    return h(`div.box.${kind}`, h('p', ...title), variables.length > 0 && h('div.members', ...members(variables)));
  }

  function drawBlock({ address, size, state, isReachable, allocated, freed, value }: HeapBlock): HTMLElement {
    const kind = state === 'freed' ? 'freed' : isReachable ? 'live' : 'lost';
    const remark = {
      live: allocated ? ` line ${allocated.line}` : '',
      lost: ' nothing points here',
      freed: freed ? ` freed on line ${freed.line}` : ' freed',
    };
    const block = h(`div.box.${kind}`, { title: address });
    targets.push({ start: BigInt(address), size: Math.max(size, 1), element: block });
    fill(
      block,
      h('p', count(size, 'byte'), h(kind === 'live' ? 'span.tabcc-quiet' : 'span.bad', remark[kind])),
      value && drawValue(value),
    );
    return block;
  }

  /** The outermost box that starts at the address, or else the innermost that holds it. */
  function targetOf(address: string): Target | undefined {
    const at = BigInt(address);
    return (
      targets.find(({ start }) => start === at) ??
      targets.findLast(({ start, size }) => start < at && at < start + BigInt(size))
    );
  }

  function drawArrows(): void {
    const origin = element.getBoundingClientRect();
    const groups = pointers.map(({ value, element: cell }) => {
      const target = targetOf(value.target ?? '0')?.element;
      const kind = value.targetState === 'freed' ? 'dangling' : '';
      const draw = target?.parentElement?.matches('.elements') ? arrowToElement : arrow;
      return (
        target &&
        svg('g', { class: kind }, ...draw(cell.getBoundingClientRect(), target.getBoundingClientRect(), origin))
      );
    });
    fill(arrows, ...groups);
  }
  new ResizeObserver(drawArrows).observe(element);

  return {
    draw({ frames, globals, heap, isPartial }) {
      [targets, pointers, earlier, texts] = [[], [], texts, new Map()];
      // Textbooks draw the stack growing downwards, with main at the top.
      const stack = frames.map(({ function: name, pc, position, variables }, depth) =>
        box(
          depth === 0 ? 'current' : 'caller',
          [h('strong', name ?? pc), position && h('span.tabcc-quiet', ` line ${position.line}`)],
          variables,
        ),
      );
      const statics = globals.length > 0 && box('globals', [h('strong', 'globals')], globals);
      const blocks = heap.map(drawBlock);
      fill(
        element,
        h('div', h('h2', 'Stack'), ...stack.reverse(), statics, isPartial && h('p.tabcc-quiet', 'Some are left out.')),
        h('div', h('h2', 'Heap'), ...blocks, blocks.length === 0 && h('p.tabcc-quiet', 'empty')),
        arrows,
      );
      for (const { value, element: cell } of pointers.filter(({ value }) => targetOf(value.target ?? '0'))) {
        cell.classList.add('dot');
        fill(cell, h('span', { ariaHidden: 'true' }, '●'), h('span.tabcc-unseen', `points to ${value.text}`));
      }
      drawArrows();
    },
  };
}
