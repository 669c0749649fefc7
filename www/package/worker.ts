/** The worker in which a page's toolchain runs. */

import { connectLocally } from './engine.js';
import { fetchLoader } from './fetch-loader.js';
import type { Request } from './protocol.js';

const connection = connectLocally(fetchLoader)(
  (reply) => postMessage(reply),
  () => close(),
);
onmessage = (event: MessageEvent<Request>): void => connection.send(event.data);
