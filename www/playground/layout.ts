/** The parts of the page that only arrange it: the theme, the sidebar, and the two dividers. */

import { element } from './page.ts';

const THEME_KEY = `tabcc:${new URL('.', location.href).pathname}:theme`;

export const isNarrow = (): boolean => matchMedia('(width < 820px)').matches;

/** A choice that differs from the system's is remembered, if the browser lets it be. */
export function setUpTheme(changed: () => void): void {
  const { style } = document.documentElement;
  const system = (): string => (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light');
  const remembering = (action: () => void): void => {
    try {
      action();
    } catch {
      // The theme then lasts for this visit.
    }
  };
  remembering(() => (style.colorScheme = localStorage.getItem(THEME_KEY) ?? ''));
  element('theme').onclick = (): void => {
    const next = (style.colorScheme || system()) === 'dark' ? 'light' : 'dark';
    style.colorScheme = next === system() ? '' : next;
    remembering(() => localStorage.setItem(THEME_KEY, style.colorScheme));
    changed();
  };
}

export function showSidebar(isShown: boolean): void {
  element('sidebar').hidden = !isShown;
  element('toggle-sidebar').ariaExpanded = String(isShown);
}

/** Lets a divider set the share of the room that the element before it takes, by pointer or by arrow keys. */
export function setUpDivider(divider: HTMLElement, variable: string): void {
  const isVertical = divider.ariaOrientation === 'vertical';
  const parent = divider.parentElement as HTMLElement;
  const set = (percent: number): void => {
    divider.ariaValueNow = String(Math.round(Math.max(15, Math.min(85, percent))));
    parent.style.setProperty(variable, divider.ariaValueNow);
  };
  divider.onpointerdown = (event): void => (event.preventDefault(), divider.setPointerCapture(event.pointerId));
  divider.onpointermove = ({ pointerId, clientX, clientY }): void => {
    const { left, top, width, height } = parent.getBoundingClientRect();
    if (divider.hasPointerCapture(pointerId))
      set(100 * (isVertical ? (clientX - left) / width : (clientY - top) / height));
  };
  divider.onkeydown = (event): void => {
    const step = { ArrowLeft: -5, ArrowUp: -5, ArrowRight: 5, ArrowDown: 5 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    set(Number(divider.ariaValueNow) + step);
  };
}
