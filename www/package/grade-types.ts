/** Checks and their results. `docs/grading.md` explains them. */

import type { Contents } from './types.ts';

/** A command line, or its words. */
export type CheckCommand = string | readonly string[];

/** Text, or a file of the toolchain. A text file loses its byte order mark and its carriage returns. */
export type Supplied = string | { file: string; binary?: boolean };

/** A string must be matched exactly. */
export type Expected =
  | string
  | (({ equals: string } | { contains: string } | { matches: string } | { file: string; binary?: boolean }) & {
      ignoreCase?: boolean;
      ignoreSpaces?: boolean;
    });

/** Given for the assignment, these hold for each check that has none of its own. Files are added together. */
export interface CheckSettings {
  build?: CheckCommand;
  /** The instructor's files that are there only for the build. */
  sources?: Record<string, Supplied>;
  run?: CheckCommand;
  /** The instructor's files that are there for the run. */
  files?: Record<string, Supplied>;
  /** How many instructions a run may take. The default is 100 million. */
  instructions?: number;
}

/** One that says nothing about running only builds. */
export interface Check extends CheckSettings {
  name: string;
  /** The default is 1. */
  points?: number;
  noWarnings?: boolean;
  args?: readonly string[];
  stdin?: Supplied;
  /** At each turn the program must be waiting for input. A last turn with nothing to send ends the check. */
  dialogue?: readonly { expect?: Expected; send?: string }[];
  /** After a dialogue, this is what follows the last input. */
  stdout?: Expected;
  stderr?: Expected;
  /** The default is 0. */
  exitCode?: number | 'nonzero' | 'any';
  writes?: Record<string, Expected>;
  /** Also no leaks, and no use of uninitialised values. */
  noMemoryErrors?: boolean;
}

export interface Checks extends CheckSettings {
  checks: readonly Check[];
}

export interface CheckResult {
  name: string;
  passed: boolean;
  score: number;
  points: number;
  instructions?: number;
  failure?: { message: string; details?: string };
}

export interface Grade {
  score: number;
  points: number;
  checks: CheckResult[];
}

export interface Grading {
  /** Builds and runs a submission apart from the toolchain's own files. `checks` may also be the JSON of a file. */
  grade(files: Record<string, Contents>, checks: Checks | Contents, options?: { signal?: AbortSignal }): Promise<Grade>;
}
