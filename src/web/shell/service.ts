import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { DiagnosticsReply, SummaryReply } from "../../api/schemas/replies.ts";
import type { Format } from "../format.ts";

/** What every page may need to know about the server. */
export interface Service extends Format {
  diagnostics: DiagnosticsReply;
  /** The whole fleet, by cluster. */
  fleet: SummaryReply;
}

export const ServiceContext = createContext<Service | undefined>(undefined);

export function useService(): Service {
  return useContext(ServiceContext) as Service;
}
