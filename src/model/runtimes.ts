export const RUNTIMES = ["jvm", "nodejs", "dotnet", "go"] as const;
export type Runtime = (typeof RUNTIMES)[number];
