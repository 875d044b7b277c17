/** Gives numbers from 0 up to 1. */
export type Random = () => number;

/** The mulberry32 generator. */
export function seeded(seed: number): Random {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export function pick<T>(random: Random, choices: ArrayLike<T>): T {
  return choices[Math.floor(random() * choices.length)] as T;
}

/** From the alphabet of Kubernetes' generated names. */
export function nameSuffix(random: Random, length: number): string {
  return Array.from({ length }, () => pick(random, "bcdfghjklmnpqrstvwxz2456789")).join("");
}

export function hexDigits(random: Random, length: number): string {
  return Array.from({ length }, () => pick(random, "0123456789abcdef")).join("");
}
