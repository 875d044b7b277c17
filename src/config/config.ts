import { z } from "zod";
import { groupsSection } from "./sections/groups.ts";
import { manifestsSection } from "./sections/manifests.ts";
import { excludeSection, overridesSection } from "./sections/overrides.ts";
import { pricesSection } from "./sections/prices.ts";
import { reportsSection } from "./sections/reports.ts";
import { sourcesSection } from "./sections/sources.ts";
import { teamsSection } from "./sections/teams.ts";

/** What only the config file can hold. Any option may stand beside these keys. */
export const sectionsSchema = z.strictObject({
  exclude: excludeSection,
  groups: groupsSection,
  manifests: manifestsSection,
  overrides: overridesSection,
  prices: pricesSection,
  reports: reportsSection,
  sources: sourcesSection,
  teams: teamsSection,
});

export type Config = z.output<typeof sectionsSchema>;

/** What a run without a config file has. */
export function defaultConfig(): Config {
  return sectionsSchema.parse({});
}
