/** The worker in which a page's toolchains run. Its first message says where the assets are. */

import { Engine } from './engine.js';
import { fetchLoader } from './fetch-loader.js';
import type { Manifest, Request } from './protocol.js';
import { Runtime } from './runtime.js';

onmessage = ({ data: manifest }: MessageEvent<Manifest>): void => {
  const connection = new Engine(new Runtime(fetchLoader, manifest)).connect(
    (reply) => postMessage(reply),
    () => close(),
  );
  onmessage = ({ data: request }: MessageEvent<Request>): void => connection.send(request);
};
