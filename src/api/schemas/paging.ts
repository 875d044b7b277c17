import { z } from "zod";
import { parseCursor } from "../../store/reports/page.ts";
import { integerParameter } from "./parameters.ts";

export const idParameters = z.object({ id: integerParameter(1, 2 ** 31 - 1) });

/** For the lists that are read from the store, newest first. */
export const pagingShape = {
  limit: integerParameter(1, 500).default(50),
  cursor: z
    .string()
    .refine((text) => parseCursor(text) !== undefined, "must be a `nextCursor` of this list")
    .transform(parseCursor)
    .optional(),
};
