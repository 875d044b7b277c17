import type { Job } from "./job.ts";
import { reportsJob } from "./worker/weekly-reports.ts";

export const JOBS: Job[] = [reportsJob];
