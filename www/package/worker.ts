/** The worker in which a page's toolchains run. Its first message says where the assets are. */

import { Engine } from './engine.ts';
import { fetchLoader } from './fetch-loader.ts';
import type { Manifest, Request } from './protocol.ts';
import { Runtime } from './runtime.ts';

onmessage = ({ data: manifest }: MessageEvent<Manifest>): void => {
  const connection = new Engine(new Runtime(fetchLoader, manifest)).connect(
    (reply) => postMessage(reply),
    () => close(),
  );
  onmessage = ({ data: request }: MessageEvent<Request>): void => connection.send(request);
};
