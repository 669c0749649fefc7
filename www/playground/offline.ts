/** Registers the service worker, says when the page is ready offline, and offers updates. */

import { element, notify } from './page.ts';

let isStarted = false;

function say(text: string): void {
  element('offline').textContent = text;
}

/** `beforeReload` must save the user's work, and gives whether it did. */
export async function workOffline(beforeReload: () => Promise<boolean>): Promise<void> {
  if (isStarted || !('serviceWorker' in navigator) || import.meta.env.DEV) return;
  isStarted = true;
  const { serviceWorker } = navigator;

  function offer(worker: ServiceWorker): void {
    async function update(): Promise<void> {
      if (!(await beforeReload())) return;
      // Another tab may have taken the update already.
      if (worker.state !== 'installed') return location.reload();
      serviceWorker.addEventListener('controllerchange', () => location.reload());
      worker.postMessage('activate');
    }
    notify('A new version of tabcc is ready.', { topic: 'update', action: ['Update', update] });
  }

  function follow(worker: ServiceWorker | null, isUpdate: boolean): void {
    if (!worker) return;
    if (!isUpdate) say('Saving for offline use…');
    const onChange = (): void => {
      if (isUpdate && worker.state === 'installed') offer(worker);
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
