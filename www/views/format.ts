/** Numbers and names as the views spell them. */

import type { Target } from 'tabcc';

export function hex(number: number, digits = 1): string {
  return number.toString(16).padStart(digits, '0');
}

export function hexBytes(bytes: ArrayLike<number>): string {
  return Array.from(bytes, (byte) => hex(byte, 2)).join(' ');
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
}

export function byteSize(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function withAddend(symbol: string, addend: number): string {
  if (addend === 0) return symbol;
  return `${symbol}${addend < 0 ? '-' : symbol && '+'}0x${hex(Math.abs(addend))}`;
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

export function targetName(target: Target): string {
  return target === 'x86_64-linux' ? 'x86-64' : 'AArch64';
}
