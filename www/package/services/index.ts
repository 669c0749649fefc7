/** Everything that the engine can be asked to do. `Remote` calls these by name. */

import * as compile from './compile.ts';
import { debug } from './debug.ts';
import * as files from './files.ts';
import { grade } from './grade.ts';
import { spawn } from './process.ts';

export const services = { ...compile, debug, ...files, grade, spawn };
