/** Everything that the engine can be asked to do. `Remote` calls these by name. */

import * as files from './files.js';
import * as process from './process.js';

export const services = { ...files, ...process };
