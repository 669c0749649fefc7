/** The real files and terminal, for `npx tabcc`. */

import { isatty } from 'node:tty';
import type { Computer } from '../generated/core.js';

// Importing it would load its promises and streams too, which takes 5 ms.
const fs = process.getBuiltinModule('node:fs');

export const computer: Computer = {
  directory: () => process.cwd(),
  isTerminal: isatty,
  readInput: () => fs.readFileSync(0),
  entry: (path) => fs.lstatSync(path, { throwIfNoEntry: false }),
  readLink: (path) => fs.readlinkSync(path),
  list: (path) => fs.readdirSync(path),
  read: (path) => fs.readFileSync(path),
  write: (path, contents, mode, appends) => fs.writeFileSync(path, contents, { mode, flag: appends ? 'a' : 'w' }),
  createDirectory: (path, mode) => fs.mkdirSync(path, { mode }),
  createSymbolicLink: (text, path) => fs.symlinkSync(text, path),
  createHardLink: fs.linkSync,
  removeFile: fs.unlinkSync,
  removeDirectory: (path) => fs.rmdirSync(path),
  rename: fs.renameSync,
  setMode: fs.chmodSync,
  setModified: (path, time) => fs.utimesSync(path, new Date(), time / 1000),
};
