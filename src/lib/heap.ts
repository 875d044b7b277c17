import { setFlagsFromString } from "node:v8";

/** Below this, collecting garbage more often would cost a scan a third more CPU, and save memory that it can spare. */
const MANY_PODS = 10_000;
/** The tightest costs a large run a third more CPU than the next, so it lasts only while the process is that large. */
const GROWTH_BY_SIZE = [
  { aboveBytes: 820e6, percent: 20 },
  { aboveBytes: 550e6, percent: 40 },
];
const USUAL_GROWTH_PERCENT = 100;
const CHECK_EVERY_MS = 500;

let watch: NodeJS.Timeout | undefined;

/** On a large machine V8 lets each thread's heap grow to four times what it holds before it collects. */
export function limitHeapGrowth(): void {
  if (watch) return;
  let inForce: number | undefined;
  const adjust = (): void => {
    const percent = growthPercentAt(process.memoryUsage.rss());
    if (percent !== inForce) setFlagsFromString(`--heap-growing-percent=${percent}`);
    inForce = percent;
  };
  watch = setInterval(adjust, CHECK_EVERY_MS).unref();
  adjust();
}

function growthPercentAt(residentBytes: number): number {
  return GROWTH_BY_SIZE.find(({ aboveBytes }) => residentBytes > aboveBytes)?.percent ?? USUAL_GROWTH_PERCENT;
}

export function fitHeapTo(podCount: number): void {
  if (podCount > MANY_PODS) limitHeapGrowth();
}
