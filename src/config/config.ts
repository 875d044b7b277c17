import { z } from "zod";
import { groupsSection } from "./sections/groups.ts";
import { pricesSection } from "./sections/prices.ts";
import { teamsSection } from "./sections/teams.ts";

/** What only the config file can hold. Any option may stand beside these keys. */
export const sectionsSchema = z.strictObject({
  groups: groupsSection,
  prices: pricesSection,
  teams: teamsSection,
});

export type Config = z.output<typeof sectionsSchema>;
