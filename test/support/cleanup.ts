import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { inject, onTestFinished, TestRunner } from "vitest";

type Cleanup = () => void | Promise<void>;

const atEndOfFile: Cleanup[] = [];

/** Runs `cleanup` when the current test ends or, outside a test, when the file does. The latest runs first. */
export function cleanUpLater(cleanup: Cleanup): void {
  if (TestRunner.getCurrentTest()) onTestFinished(cleanup);
  else atEndOfFile.push(cleanup);
}

export async function cleanUpFile(): Promise<void> {
  for (const cleanup of atEndOfFile.splice(0).reverse()) await cleanup();
}

/** An empty folder, deleted when the run ends. */
export function tempDir(): string {
  return mkdtempSync(join(inject("tempRoot"), "t"));
}
