/** Everything that the engine can be asked to do. `Remote` calls these by name. */

import * as compile from './compile.js';
import * as files from './files.js';
import * as process from './process.js';

export const services = { ...compile, ...files, ...process };
