import type { Report } from "../schemas/report.ts";
import type { WorkloadId } from "../workload.ts";

/** Each is `undefined` when the dashboard's address is not configured. */
export interface Links {
  report: string | undefined;
  outcomes: string | undefined;
  workloads(filters?: Record<string, string>): string | undefined;
  workload(workload: WorkloadId): string | undefined;
}

export function dashboardLinks(publicUrl: string | undefined, { id, team }: Pick<Report, "id" | "team">): Links {
  const page = (route: string, filters: Record<string, string | null | undefined> = {}): string | undefined => {
    if (publicUrl === undefined) return undefined;
    const query = Object.entries(filters).flatMap(([key, value]) => (value ? [`${key}=${encode(value)}`] : []));
    const url = new URL(publicUrl);
    url.pathname = url.pathname.replace(/\/?$/, "/");
    url.hash = `/${route}${query.length > 0 ? `?${query.join("&")}` : ""}`;
    return url.href;
  };
  return {
    report: id === null ? page("workloads", { team }) : page(`reports/${id}`),
    outcomes: page("outcomes"),
    workloads: (filters) => page("workloads", { team, ...filters }),
    workload: ({ cluster, namespace, kind, name }) =>
      page(`workloads/${[cluster, namespace, kind, name].map(encode).join("/")}`),
  };
}

/** Also encodes the marks that would end a link in Markdown. */
function encode(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}
