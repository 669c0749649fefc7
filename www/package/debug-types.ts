/** The debugger, as data. */

import type { Address, Position, Report } from './report-types.ts';
import type { Exit, SpawnOptions } from './types.ts';

export interface DebugOptions extends SpawnOptions {
  /** All of standard input. Without it, the session's `write` and `end` supply it. */
  stdin?: string | Uint8Array;
}

/** gdb's commands of the same names. All can go backwards. */
export type Motion = 'continue' | 'next' | 'step' | 'finish' | 'stepi' | 'nexti';

export type StopReason =
  | 'entry'
  | 'step'
  | 'finish'
  | 'breakpoint'
  | 'watchpoint'
  | 'signal'
  | 'report'
  | 'paused'
  | 'history-start'
  | 'exited';

export interface DebugStop {
  reason: StopReason;
  /** How many instructions the process has run. Going backwards lowers it, and `seek` takes it. */
  time: number;
  /** The earliest and latest times that are recorded. */
  history: [number, number];
  /** The id of the thread that stopped. */
  thread: number;
  /** The innermost first, and at most 200. There are none once the program has exited, unless it deadlocked. */
  frames: DebugFrame[];
  /** The id of the breakpoint or watchpoint. */
  breakpoint?: number;
  /** What a watchpoint saw, or what a finished function returned, which has no `old`. */
  value?: { old?: string; new: string };
  /** Such as `SIGSEGV`. */
  signal?: string;
  /** The crash that is about to happen, or what the checker found. */
  report?: Report;
  exit?: Exit;
  /** Why it has paused by itself, such as a breakpoint's condition that could not be evaluated. */
  problem?: string;
}

export interface DebugFrame {
  pc: Address;
  function?: string;
  position?: Position;
}

export interface DebugValue {
  /** A variable's or member's name, an index such as `[2]`, or the expression that was asked for. */
  name: string;
  /** As C spells it. */
  type: string;
  kind: 'scalar' | 'pointer' | 'array' | 'struct' | 'unavailable';
  /** As gdb prints it. */
  text: string;
  /** Absent for a value that is not in memory. */
  address?: Address;
  size: number;
  /** Where a pointer points. */
  target?: Address;
  /** Whether a pointer points at a variable or live block, a freed block, other memory, address 0 or no memory. */
  targetState?: 'live' | 'freed' | 'other' | 'null' | 'invalid';
  /** A struct's members, or an array's first elements. */
  children?: DebugValue[];
  /** How many elements an array has in all. */
  length?: number;
}

export interface PictureFrame extends DebugFrame {
  /** Parameters, and then the locals that are in scope and have been declared by this line. */
  variables: DebugValue[];
}

export interface HeapBlock {
  address: Address;
  /** The bytes that were asked for. */
  size: number;
  /** A freed block is shown while something still points at it. */
  state: 'live' | 'freed';
  /** Whether a variable leads to it. A live block that none leads to may have leaked. */
  isReachable: boolean;
  allocated?: Position;
  freed?: Position;
  /** Its contents, in the type of the pointer that leads to it, or else as bytes. A freed block has none. */
  value?: DebugValue;
}

/** To draw an arrow, find the value or block whose `address` and `size` hold a pointer's `target`. */
export interface MemoryPicture {
  /** The innermost first. */
  frames: PictureFrame[];
  globals: DebugValue[];
  /** The blocks that the user's code allocated or can reach, oldest first. */
  heap: HeapBlock[];
  /** Whether frames or blocks were left out because there are too many. */
  isPartial: boolean;
}

export interface Breakpoint {
  id: number;
  /** Where it landed, which may be after the line that was asked for. */
  position?: Position;
}

export interface DebugInstruction {
  address: Address;
  text: string;
  position?: Position;
}

export interface DebugThread {
  id: number;
  frame: DebugFrame;
}

/** A frame is an index into `DebugStop.frames`, and 0 by default. A bad location or expression rejects. */
export interface DebugSession {
  /** The latest stop. A session starts before the program's first instruction: break at `main` and continue. */
  readonly stop: DebugStop;
  /** `location` is `main.c:12`, `main` or `*0x401126`. `condition` is a C expression. */
  setBreakpoint(location: string, options?: { condition?: string; temporary?: boolean }): Promise<Breakpoint>;
  /** Stops when the value changes, in either direction. */
  watch(expression: string, frame?: number): Promise<Breakpoint>;
  removeBreakpoint(id: number): Promise<void>;
  /** Settles at the next stop. Output comes once: going over the same ground again does not repeat it. */
  resume(motion: Motion, options?: { reverse?: boolean }): Promise<DebugStop>;
  /** Goes to a recorded time. */
  seek(time: number): Promise<DebugStop>;
  /** From a report about a freed block, goes back to the call that freed it. */
  reverseToFree(): Promise<DebugStop>;
  /** Makes the motion that is under way stop. */
  pause(): void;
  /** A C expression, which may assign and call functions. */
  evaluate(expression: string, frame?: number): Promise<DebugValue>;
  picture(): Promise<MemoryPicture>;
  registers(frame?: number): Promise<{ name: string; value: Address; text: string }[]>;
  /** The function that a frame is in. */
  disassemble(frame?: number): Promise<DebugInstruction[]>;
  readMemory(address: Address, length: number): Promise<Uint8Array>;
  threads(): Promise<DebugThread[]>;
  selectThread(id: number): Promise<DebugStop>;
  /** Adds to the program's standard input. */
  write(input: string | Uint8Array): void;
  /** Ends its standard input. */
  end(): void;
  /** Kills the program and frees its history. */
  close(): void;
}

export interface Debugging {
  /** Loads a program, and stops before its first instruction. */
  debug(command: readonly string[], options?: DebugOptions): Promise<DebugSession>;
}
