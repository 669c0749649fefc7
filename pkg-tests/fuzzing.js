// Seeded damage to inputs. A test makes a few hundred, or goes on for TABCC_FUZZ_SECONDS, from TABCC_FUZZ_SEED.
const { TABCC_FUZZ_SECONDS: SECONDS, TABCC_FUZZ_SEED: SEED = '1' } = process.env;
const SHORT_RUN = 400;
/** Of processor time, so that a busy machine does not look like a hang. */
const MOST_MICROSECONDS = 5e6;

/** Calls `attempt(below)` again and again. `below(n)` is a random whole number under n. */
export async function fuzz(context, attempt) {
  let state = Math.imul(Number(SEED), 0x9e3779b1) || 1;
  const below = (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % limit;
  };
  const deadline = performance.now() + 1000 * Number(SECONDS);
  let round = 0;
  for (; SECONDS ? performance.now() < deadline : round < SHORT_RUN; round++) {
    const start = process.cpuUsage();
    try {
      await attempt(below);
      if (process.cpuUsage(start).user > MOST_MICROSECONDS) throw new Error('it took too long');
    } catch (cause) {
      throw new Error(`round ${round} of seed ${SEED} failed`, { cause });
    }
  }
  context.diagnostic(`${round} rounds of seed ${SEED}`);
}

/** Changes, drops, repeats or cuts off a few parts of `bytes`, or puts in one of `words`. */
export function mutate(bytes, below, words = ['\0']) {
  let damaged = Buffer.from(bytes);
  const piece = () => damaged.subarray(below(damaged.length + 1)).subarray(0, 1 + below(16));
  const word = () => Buffer.from(words[below(words.length)]);
  const edits = [
    () => [1, Buffer.of(below(256))],
    () => [0, Buffer.of(below(256))],
    () => [below(8), Buffer.of()],
    () => [below(8), piece()],
    () => [below(8), word()],
    () => [0, Buffer.concat(Array(1 << below(below(20) ? 4 : 17)).fill(word()))],
    () => [below(10) ? 0 : Infinity, Buffer.of()],
  ];
  for (let count = 1 + below(3); count > 0; count--) {
    const [at, [dropped, added]] = [below(damaged.length + 1), edits[below(edits.length)]()];
    damaged = Buffer.concat([damaged.subarray(0, at), added, damaged.subarray(at + dropped)]);
  }
  return damaged;
}
