import { roundTo } from "../lib/rounding.ts";

export const Ki = 2 ** 10;
export const Mi = 2 ** 20;
export const Gi = 2 ** 30;

const BINARY: Record<string, number> = { Ei: 2 ** 60, Pi: 2 ** 50, Ti: 2 ** 40, Gi, Mi, Ki };
const DECIMAL_EXPONENT: Record<string, number> = { E: 18, P: 15, T: 12, G: 9, M: 6, k: 3, "": 0, m: -3, u: -6, n: -9 };
const QUANTITY = /^([+-]?(?:\d+\.?\d*|\.\d+))(?:([KMGTPE]i)|[eE]([+-]?\d+)|([numkMGTPE]?))$/;

/** Cores or bytes, or `undefined` for text that Kubernetes would refuse. */
export function parseQuantity(text: string): number | undefined {
  const match = QUANTITY.exec(text);
  if (!match) return undefined;
  const [, digits, binary, exponent, decimal = ""] = match;
  // Shifting the exponent in text keeps 300m exactly 0.3.
  const value = binary
    ? Number(digits) * (BINARY[binary] ?? 1)
    : Number(`${digits}e${exponent ?? DECIMAL_EXPONENT[decimal]}`);
  return Number.isFinite(value) ? value : undefined;
}

/** The canonical quantity: `300m`, `2`. */
export function cpuQuantity(cores: number): string {
  const millicores = Math.round(cores * 1000);
  return millicores % 1000 === 0 ? String(millicores / 1000) : `${millicores}m`;
}

const MEMORY_UNITS = Object.entries({ Ti: 2 ** 40, Gi, Mi, G: 1e9, M: 1e6, Ki, k: 1e3 });

/** An exact quantity with a whole number: `512Mi`, `2Gi`, `500M`. */
export function memoryQuantity(bytes: number): string {
  if (bytes === 0) return "0";
  if (!Number.isInteger(bytes)) return `${Math.round(bytes * 1000)}m`;

  const [suffix, size] = MEMORY_UNITS.find(([, unitBytes]) => bytes % unitBytes === 0) ?? ["", 1];
  return `${bytes / size}${suffix}`;
}

/** A measured figure, rounded for reading: `280m`, `1.35`. */
export function describeCores(cores: number): string {
  if (Math.abs(cores) >= 1) return String(roundTo(cores, 2));
  return `${roundTo(cores * 1000, Math.abs(cores) < 0.01 ? 1 : 0)}m`;
}

/** `1 core`, `0.25 cores`. It takes the figure as it is shown, since 1.02 may be shown as 1. */
export function inCores(figure: string): string {
  return `${figure} ${figure === "1" ? "core" : "cores"}`;
}

/** A measured figure, rounded for reading: `470Mi`, `2Gi`, `12.5Gi`. */
export function describeBytes(bytes: number): string {
  const size = Math.abs(bytes);
  if (size >= 10 * Gi || (size >= Gi && size % Gi === 0)) return `${roundTo(bytes / Gi, 1)}Gi`;
  if (size >= Mi) return `${Math.round(bytes / Mi)}Mi`;
  return size >= Ki ? `${Math.round(bytes / Ki)}Ki` : memoryQuantity(bytes);
}

/** More cores and bytes than any machine has. */
export const IMPOSSIBLE = { cpu: 2048, memory: 32 * 1024 * Gi };
