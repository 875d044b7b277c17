import { reportsJob } from "../reports/weekly.ts";
import type { Job } from "./job.ts";

export const JOBS: Job[] = [reportsJob];
