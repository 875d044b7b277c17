import type { Section } from "./report.ts";

/** Counts every row but keeps only the first few, so that memory does not grow with the fleet. */
export class Ranking<Row> implements Section<Row> {
  total = 0;
  readonly rows: Row[] = [];

  constructor(
    private readonly size: number,
    private readonly compare: (a: Row, b: Row) => number,
  ) {}

  add(row: Row): void {
    this.total++;
    this.rows.splice(this.rows.findLastIndex((kept) => this.compare(kept, row) <= 0) + 1, 0, row);
    this.rows.splice(this.size);
  }

  toSection(): Section<Row> {
    return { total: this.total, rows: this.rows };
  }
}
