/** Line icons, drawn on a grid of 16. */

import { h, svg } from './dom.ts';

const PATHS = {
  play: 'M4.5 2.5v11l9-5.5z',
  playBack: 'M11.5 2.5v11l-9-5.5z',
  pause: 'M5.5 3v10M10.5 3v10',
  stop: 'M4 4h8v8H4z',
  save: 'M8 2v8M4.5 7 8 10.5 11.5 7M2.5 13.5h11',
  upload: 'M8 11V3M4.5 6 8 2.5 11.5 6M2.5 13.5h11',
  bug: 'M5 6.5a3 3 0 0 1 6 0V10a3 3 0 0 1-6 0zM2 8.5h3M11 8.5h3M3 4l2 1.5M13 4l-2 1.5M3 13l2.2-1.6M13 13l-2.2-1.6M8 7.5V13',
  book: 'M8 4C6.5 2.8 4 2.7 2 3v9.5c2-.3 4.5-.2 6 1 1.5-1.2 4-1.3 6-1V3c-2-.3-4.5-.2-6 1zM8 4v9.5',
  link: 'M6.5 9.5l3-3M7.5 4.5l1-1a2.8 2.8 0 0 1 4 4l-1 1M8.5 11.5l-1 1a2.8 2.8 0 0 1-4-4l1-1',
  theme: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 2v12M8 5l3.5-1.5M8 8l5.5-2.3M8 11l5.8-2.4',
  folder: 'M2 3.5h4L7.5 5H14v7.5H2z',
  file: 'M4 2h5l3 3v9H4zM9 2v3h3',
  chip: 'M4 4h8v8H4zM6.5 2v2M9.5 2v2M6.5 12v2M9.5 12v2M2 6.5h2M2 9.5h2M12 6.5h2M12 9.5h2',
  sidebar: 'M2 3h12v10H2zM6 3v10',
  plus: 'M8 3v10M3 8h10',
  close: 'M4 4l8 8M12 4l-8 8',
  pencil: 'M3 13l.7-3L11 2.7 13.3 5 6 12.3zM9.5 4.2l2.3 2.3',
  bin: 'M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9',
  undo: 'M3 3v3.5h3.5M3.3 6.3A5 5 0 1 1 3.2 9.5',
  down: 'M4.5 6.5 8 10l3.5-3.5',
  check: 'M3.5 8.5l3 3 6-7',
  error: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM6 6l4 4M10 6l-4 4',
  warning: 'M8 2.5 14 13H2zM8 6.5v3M8 11.3v.1',
  over: 'M2.5 8.5a5.5 5.5 0 0 1 10.6-1.5M13.5 3.5v3.7H9.8M8 12v.1',
  overBack: 'M13.5 8.5A5.5 5.5 0 0 0 2.9 7M2.5 3.5v3.7h3.7M8 12v.1',
  into: 'M8 2v7.5M5 6.5l3 3 3-3M8 13v.1',
  out: 'M8 10V2.5M5 5.5l3-3 3 3M8 13v.1',
};

export type IconName = keyof typeof PATHS;

export function icon(name: IconName): SVGElement {
  return svg(
    'svg',
    { class: 'tabcc-icon', viewBox: '0 0 16 16', 'aria-hidden': 'true' },
    svg('path', { d: PATHS[name] }),
  );
}

/** A button that shows only an icon. */
export function iconButton(name: IconName, label: string, onclick: () => void): HTMLButtonElement {
  const properties = { type: 'button' as const, ariaLabel: label, title: label, onclick, style: { padding: '0 5px' } };
  return h('button.tabcc-plain', properties, icon(name));
}
