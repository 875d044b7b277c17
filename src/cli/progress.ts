import { note } from "../lib/terminal.ts";

const CLEAR_LINE = "\r\u001b[K";

/** One bar for all sources, drawn only on a terminal. */
export class ProgressBar {
  private readonly parts = new Map<string, number>();
  private readonly visible = process.stderr.isTTY && process.env.TERM !== "dumb";
  private drawn = "";

  constructor(private readonly activity = "Collecting") {}

  update(key: string, done: number, total: number): void {
    if (!this.visible) return;
    this.parts.set(key, total === 0 ? 1 : Math.min(1, done / total));
    const share = [...this.parts.values()].reduce((sum, part) => sum + part) / this.parts.size;
    const width = Math.max(5, Math.min(30, (process.stderr.columns || 80) - 18));
    this.draw(`${this.activity} ${"█".repeat(share * width).padEnd(width, "░")} ${Math.floor(share * 100)}%`);
  }

  note(text: string): void {
    this.clear();
    note(text);
  }

  clear(): void {
    this.draw("");
  }

  private draw(line: string): void {
    if (line !== this.drawn) process.stderr.write(`${CLEAR_LINE}${line}`);
    this.drawn = line;
  }
}
