import { z } from "zod";

const price = z.number().nonnegative();

export const pricesSection = z
  .strictObject({
    currency: z
      .string()
      .regex(/^[A-Za-z]{3}$/, "use a three-letter code, such as EUR")
      .toUpperCase()
      .default("USD"),
    cpuCoreHour: price.default(0.0295),
    memoryGibHour: price.default(0.0053),
    clusters: z
      .record(z.string(), z.strictObject({ cpuCoreHour: price.optional(), memoryGibHour: price.optional() }))
      .default({})
      .describe("Other prices, by cluster name."),
  })
  .prefault({})
  .describe("What reserved capacity costs.");
