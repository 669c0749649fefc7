/**
 * A project as it is kept in IndexedDB. What a release has stored must open in every later one: to change the
 * format, raise `VERSION`, keep reading the old ones, and add a sample to `pkg-tests/playground/samples`.
 */

import type { Contents } from 'tabcc';
import { InputError, type Project, checkedProject } from './project.ts';

const VERSION = 1;

/** Sites on one origin share storage, so the database's name ends with the page's folder. */
export const DATABASE = { prefix: 'tabcc:', version: 1, store: 'projects', key: 'id', index: 'modified' };

export interface StoredProject {
  version: number;
  id: string;
  /** Rises with each save, so that a tab can tell that another has saved since it read. */
  revision: number;
  /** Milliseconds since 1970. */
  modified: number;
  name: string;
  target: string;
  level: string;
  checks: boolean;
  build?: string;
  run?: string;
  open: string;
  lesson?: string;
  files: [path: string, contents: Contents][];
}

export function toStored(
  { name, target, level, checks, build, run, open, lesson, files }: Project,
  id: string,
  revision: number,
): StoredProject {
  return {
    version: VERSION,
    id,
    revision,
    modified: Date.now(),
    name,
    target,
    level,
    checks,
    build,
    run,
    open,
    lesson,
    files: [...files],
  };
}

export function fromStored(stored: StoredProject): Project {
  if (stored.version !== VERSION) {
    throw new InputError(`“${stored.name}” was saved by a newer version of this page. Update the page to open it.`);
  }
  return checkedProject({ ...stored }, new Map(stored.files));
}
