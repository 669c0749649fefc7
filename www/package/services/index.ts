/** Everything that the engine can be asked to do. `Remote` calls these by name. */

import * as compile from './compile.js';
import { debug } from './debug.js';
import * as files from './files.js';
import { grade } from './grade.js';
import { spawn } from './process.js';

export const services = { ...compile, debug, ...files, grade, spawn };
