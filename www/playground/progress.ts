/** The bar along the top of the page, and the words in the footer, that show a long load or build. */

import type { Progress } from 'tabcc';
import { byteSize } from '../views/format.ts';
import { element } from './page.ts';

/** Anything quicker than this shows nothing. */
const PATIENCE = 200;

const tasks = new Set<{ label: string }>();
let download: Progress = { loaded: 0, total: 0 };
let timer: ReturnType<typeof setTimeout> | undefined;

function draw(): void {
  const [bar, isLoading] = [element<HTMLProgressElement>('progress'), download.loaded < download.total];
  const label = isLoading
    ? `Loading ${byteSize(download.loaded)} of ${byteSize(download.total)}`
    : [...tasks].at(-1)?.label;
  if (label === undefined) {
    clearTimeout(timer);
    [timer, bar.hidden] = [undefined, true];
  } else {
    timer ??= setTimeout(() => ((bar.hidden = false), draw()), PATIENCE);
  }
  if (isLoading) bar.value = download.loaded / download.total;
  else bar.removeAttribute('value');
  element('activity').textContent = bar.hidden ? '' : (label ?? '');
}

export function showDownload(progress: Progress): void {
  download = progress;
  draw();
}

export async function whileShowing<T>(label: string, work: Promise<T>): Promise<T> {
  const task = { label };
  tasks.add(task);
  draw();
  try {
    return await work;
  } finally {
    tasks.delete(task);
    draw();
  }
}
