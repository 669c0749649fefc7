/** What went wrong in a program: a crash, or a finding of the checker. */

/** Such as `0x401126`. It is text because a number cannot hold 64 bits, and `BigInt` reads it. */
export type Address = string;

export interface Position {
  /** As the compiler was given it. */
  file: string;
  /** Absolute. */
  path: string;
  line: number;
}

/** One line of a backtrace. */
export interface StackCall {
  pc: Address;
  function?: string;
  /** Only in code that was compiled with `-g`. */
  position?: Position;
  /** How many calls in a row were made from here. Recursion gives more than one. */
  count: number;
  /** It stands for the middle of a long stack, whose `count` calls are left out. */
  isGap?: true;
}

export interface ReportNote {
  role: 'allocated' | 'freed' | 'declared' | 'read' | 'created' | 'hint';
  message: string;
  position?: Position;
  stack: StackCall[];
  /** For an event: how many instructions had run before it. */
  instruction?: number;
}

export interface Report {
  /** Such as `null-dereference`, `stack-overflow` or `heap-use-after-free`. */
  kind: string;
  /** Such as `Segmentation fault`. */
  title: string;
  /** The cause in plain words. */
  message: string;
  /** The user's own line, even when the fault is inside the C library. */
  position?: Position;
  /** The text of that line. */
  source?: string;
  /** The address that was touched. */
  address?: Address;
  /** The heap block or variable that it is about. */
  object?: { address: Address; size: number; name?: string };
  /** The innermost call first. */
  stack: StackCall[];
  notes: ReportNote[];
  /** What was written of it to standard error, for a page that would rather draw the report itself. */
  printed?: string;
}
