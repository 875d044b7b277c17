const POWERS_OF_TEN = Array.from({ length: 16 }, (_, digits) => Number(`1e${digits}`));
/** Below this, the error of scaling is far less than `NEAR_A_TIE`. */
const MOST_SCALED = 1e11;
const NEAR_A_TIE = 0.499;

/** `Number(value.toFixed(digits))`. That goes through text, which is slow and needed only near a tie. */
export function roundTo(value: number, digits: number): number {
  const scale = POWERS_OF_TEN[digits] ?? Number.NaN;
  const scaled = value * scale;
  const nearest = Math.round(scaled);
  const isClear = Math.abs(scaled - nearest) < NEAR_A_TIE && scaled > 0 && scaled < MOST_SCALED;
  return isClear || value === 0 ? Math.abs(nearest / scale) : Number(value.toFixed(digits));
}
