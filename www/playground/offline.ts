/** Registers the service worker, says when the page is ready offline, and offers updates. */

import { element, notify } from './page.ts';

let isStarted = false;

function say(text: string): void {
  element('offline').textContent = text;
}

function ask(worker: ServiceWorker, request: 'isAccepted' | 'accept'): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  worker.postMessage(request, [port2]);
  return new Promise((resolve) => (port1.onmessage = ({ data }): void => resolve(data)));
}

/** `beforeReload` must save the user's work, and gives whether it did. */
export async function workOffline(beforeReload: () => Promise<boolean>): Promise<void> {
  if (isStarted || !('serviceWorker' in navigator) || import.meta.env.DEV) return;
  isStarted = true;
  const { serviceWorker } = navigator;

  async function offer(worker: ServiceWorker): Promise<void> {
    async function update(): Promise<void> {
      if (!(await beforeReload())) return;
      // A later version may have taken its place, which is then offered.
      if (worker.state !== 'redundant') await ask(worker, 'accept');
      location.reload();
    }
    if (await ask(worker, 'isAccepted')) return;
    notify('A new version of tabcc is ready.', { topic: 'update', action: ['Update', update] });
  }

  function follow(worker: ServiceWorker | null, isUpdate: boolean): void {
    if (!worker) return;
    if (!isUpdate) say('Saving for offline use…');
    const onChange = (): void => {
      if (isUpdate && worker.state === 'installed') void offer(worker);
      if (!isUpdate && worker.state === 'activated') say('Ready offline');
      if (!isUpdate && worker.state === 'redundant') say('Not ready offline');
    };
    worker.onstatechange = onChange;
    onChange();
  }

  try {
    const known = await serviceWorker.getRegistration();
    const isInstalled = known?.scope === new URL('.', location.href).href && known.active !== null;
    const registration = isInstalled ? known : await serviceWorker.register('service-worker.js');
    if (isInstalled) say('Ready offline');
    follow(registration.installing ?? registration.waiting, isInstalled);
    registration.onupdatefound = (): void => follow(registration.installing, registration.active !== null);
    // A check fails with no network, which is no news.
    const check = (): void => void (document.hidden || registration.update().catch(() => {}));
    document.addEventListener('visibilitychange', check);
    if (isInstalled) check();
  } catch {
    say('Not ready offline');
  }
}
