import { setFlagsFromString } from "node:v8";

/** Below this, collecting garbage more often would cost a scan a third more CPU, and save memory that it can spare. */
const MANY_PODS = 10_000;

/** On a large machine V8 lets each thread's heap grow to four times what it holds before it collects. */
export function keepHeapTight(): void {
  setFlagsFromString("--heap-growing-percent=20");
}

export function fitHeapTo(podCount: number): void {
  if (podCount > MANY_PODS) keepHeapTight();
}
