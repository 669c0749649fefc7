/**
 * Keeps one whole version of the site for use with no network. The build puts `RELEASE` in front of this text.
 *
 * A version is installed whole or not at all, and takes over only when the user accepts it or closes every tab.
 * The page comes from the current version. Every other file has a hash in its name, so a tab that is still on an
 * older version keeps getting its own files, from a cache that lasts until no such tab can be open.
 *
 * A worker is never replaced while a tab is open: a browser puts that off for as long as it is busy, and a request
 * that is made just then can hang. Accepting a version only leaves a note, and the active worker serves that version.
 */

/* global RELEASE, clients */

const { scope } = self.registration;
const PREFIX = `tabcc:${new URL(scope).pathname}:`;
const CACHE = PREFIX + RELEASE.version;
const NOTES = `notes:${PREFIX}`;

async function ownCaches() {
  return (await caches.keys()).filter((name) => name.startsWith(PREFIX));
}

async function acceptedCache() {
  return (await caches.match('accepted', { cacheName: NOTES }))?.text();
}

async function kept(url) {
  for (const cacheName of [(await acceptedCache()) ?? CACHE, ...(await ownCaches())]) {
    const response = await caches.match(url, { cacheName, ignoreSearch: true, ignoreVary: true });
    if (response) return response;
  }
  return undefined;
}

async function fetchFile(path) {
  const isHashed = path.startsWith('assets/');
  const response = (isHashed && (await kept(path))) || (await fetch(path, { cache: isHashed ? 'default' : 'reload' }));
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  const body = await response.blob();
  // While a site is being replaced, its host may send another version's page, or that page for a missing file.
  const isRight =
    path === './' ? (await body.text()).includes(RELEASE.entry) : !isHashed || body.size === RELEASE.files[path];
  if (!isRight) throw new Error(`${path} is not of this version`);
  return [path, new Response(body, { headers: { 'Content-Type': response.headers.get('Content-Type') ?? '' } })];
}

async function install() {
  const files = await Promise.all(Object.keys(RELEASE.files).map(fetchFile));
  const cache = await caches.open(CACHE);
  await Promise.all(files.map(([path, response]) => cache.put(path, response)));
}

/** Caches are listed in the order in which they were made, and a later one belongs to an update that is waiting. */
async function dropOlderVersions(exceptFor) {
  const tabs = await clients.matchAll({ type: 'window', includeUncontrolled: true });
  if (tabs.filter((tab) => tab.url.startsWith(scope) && tab.id !== exceptFor).length > 0) return;
  const names = await ownCaches();
  await Promise.all(names.slice(0, Math.max(0, names.indexOf(CACHE))).map((name) => caches.delete(name)));
}

/** What a page may ask of a worker that is waiting. */
const requests = {
  isAccepted: async () => (await acceptedCache()) === CACHE,
  accept: async () => (await caches.open(NOTES)).put('accepted', new Response(CACHE)),
};

self.addEventListener('install', (event) => event.waitUntil(install()));
self.addEventListener('activate', (event) => event.waitUntil(Promise.all([caches.delete(NOTES), clients.claim()])));
self.addEventListener('message', (event) => {
  event.waitUntil(requests[event.data]().then((answer) => event.ports[0].postMessage(answer)));
});
self.addEventListener('fetch', (event) => {
  const { request } = event;
  const path = request.url.startsWith(scope) ? request.url.slice(scope.length).replace(/[?#].*/, '') : undefined;
  const isPage = path === '' || path === 'index.html';
  if (request.method !== 'GET' || !(isPage || path?.startsWith('assets/') || path in RELEASE.files)) return;
  if (path === RELEASE.entry) event.waitUntil(dropOlderVersions(event.clientId));
  event.respondWith(kept(isPage ? './' : path).then((response) => response ?? fetch(request)));
});
