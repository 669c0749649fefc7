/** Checks what callers pass, since many have no type checker. Each function names the argument that is wrong. */

import type { Contents, Target } from './types.ts';

export const TARGETS: readonly Target[] = ['x86_64-linux', 'aarch64-linux'];

export function expect(holds: boolean, what: string, wanted: string): asserts holds {
  if (!holds) throw new TypeError(`tabcc: ${what} must be ${wanted}`);
}

export function text(value: unknown, what: string): string {
  expect(typeof value === 'string', what, 'a string');
  expect(!value.includes('\0'), what, 'free of NUL characters');
  return value;
}

export function bytes(value: unknown, what: string): Uint8Array {
  if (typeof value === 'string') return new TextEncoder().encode(value);
  expect(ArrayBuffer.isView(value), what, 'a string or a Uint8Array');
  return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
}

export function whole(value: unknown, what: string, most = Number.MAX_SAFE_INTEGER): number {
  const isInRange = typeof value === 'number' && Number.isInteger(value) && value >= 0 && value <= most;
  expect(isInRange, what, `a whole number from 0 to ${most}`);
  return value;
}

export function target(value: unknown, what: string): Target {
  expect(TARGETS.includes(value as Target), what, `'${TARGETS.join("' or '")}'`);
  return value as Target;
}

export function entries<T>(value: Partial<Record<string, T>>, what: string): [string, T][] {
  const isPlain = typeof value === 'object' && value !== null && !(Symbol.iterator in value);
  expect(isPlain, what, 'a plain object');
  return Object.entries(value).filter((entry): entry is [string, T] => entry[1] !== undefined);
}

export function files(value: Record<string, Contents>, what: string, folder = ''): [string, Uint8Array][] {
  return entries(value, what).map(([path, contents]) => [
    folder + text(path, 'a path'),
    bytes(contents, `the contents of ${path}`),
  ]);
}

/** A misspelt option would otherwise be ignored. */
export function options<T extends object>(value: T, known: readonly (keyof T & string)[], what = 'options'): T {
  for (const [name, given] of entries<unknown>(value, what)) {
    if (!known.includes(name as keyof T & string)) {
      throw new TypeError(`tabcc: there is no '${name}' among the ${what}, which are ${known.join(', ')}`);
    }
    if (/^on[A-Z]/.test(name)) expect(typeof given === 'function', name, 'a function');
    if (name === 'signal') expect(given === null || 'aborted' in Object(given), name, 'an AbortSignal');
  }
  return value;
}
