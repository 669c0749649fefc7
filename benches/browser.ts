/** Headless Chromium, and a static server that sends no special headers. Tests use these too. */

import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';
import { type Browser, chromium } from 'playwright-core';
import sirv from 'sirv';

/**
 * The first two are pages for the address bar, which cost each test as much as the playground does. The list takes
 * the place of Playwright's, so it repeats those that reach for the network or upset its timing.
 */
const UNWANTED_FEATURES = `WebUIOmniboxPopup WebUIOmniboxAimPopup AimEnabled LensOverlay MediaRouter OptimizationHints
  NetworkTimeServiceQuerying PreconnectToSearch SkipListAccountsWithoutGaiaCookies HttpsUpgrades
  HttpsFirstBalancedModeAutoEnable PaintHolding DestroyProfileOnBrowserClose AvoidUnnecessaryBeforeUnloadCheckSync`;

export function launch(): Promise<Browser> {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({
    executablePath,
    args: ['--disable-quic', `--disable-features=${UNWANTED_FEATURES.split(/\s+/).join()}`],
  });
}

export interface Server {
  url: string;
  /** The path of each request so far. */
  requests: string[];
  close(): Promise<void>;
}

/** `headers` are added to every response. */
export async function serve(folder: string, headers: Record<string, string> = {}): Promise<Server> {
  const requests: string[] = [];
  const files = sirv(folder, { dev: true });
  const server = createServer((request, response) => {
    requests.push(request.url ?? '');
    response.setHeaders(new Map(Object.entries(headers)));
    files(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = async (): Promise<void> => {
    server.closeAllConnections();
    await once(server.close(), 'close');
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, close };
}

/** The total size of the files that a server of `folder` was asked for, each compressed once. */
export function brotliSize(folder: string, paths: string[], quality: number): number {
  const params = { [constants.BROTLI_PARAM_QUALITY]: quality, [constants.BROTLI_PARAM_LGWIN]: 24 };
  return [...new Set(paths)].reduce(
    (total, path) => total + brotliCompressSync(readFileSync(join(folder, path)), { params }).length,
    0,
  );
}
