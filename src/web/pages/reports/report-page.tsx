import type { VNode } from "preact";
import { outlineOf } from "../../../model/report/outline.ts";
import type { Report } from "../../../model/schemas/report.ts";
import { useApi } from "../../api/use-api.ts";
import { DownloadButton } from "../../components/action-button.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { Notice } from "../../components/notice.tsx";
import { Page } from "../../components/page.tsx";
import { Stat, Stats } from "../../components/stats.tsx";
import { Deliveries } from "./deliveries.tsx";
import { PartCard, TONES } from "./report-part.tsx";

const FORMATS = ["HTML", "Markdown", "CSV"] as const;

/** Lays out the same outline as the mail and Slack do. */
export function ReportPage({ id }: { id: string }): VNode {
  const path = `reports/${encodeURIComponent(id)}`;
  const report = useApi<Report>(path);
  const outline = report.data && outlineOf(report.data, location.href);
  const name = `rightsizer-report-${report.data?.at.slice(0, 10)}`;
  return (
    <Page
      title={outline?.title ?? "Report"}
      trail={<a href="#/reports">Reports</a>}
      about={outline?.period}
      tools={
        outline && FORMATS.map((format) => <DownloadButton key={format} path={path} name={name} format={format} />)
      }
    >
      <Loaded from={{ ...report, data: outline }}>
        {({ warnings, figures, parts, footnote }) => (
          <div class="stack wide">
            {warnings.map((warning) => (
              <Notice key={warning} tone="warning">
                {warning}
              </Notice>
            ))}
            <Stats>
              {figures.map(({ label, value, tone }) => (
                <Stat key={label} value={value} tone={TONES[tone]}>
                  {label}
                </Stat>
              ))}
            </Stats>
            {parts.map((part) => (
              <PartCard key={part.title} part={part} />
            ))}
            <Deliveries reportPath={path} />
            <p class="small muted">{footnote}</p>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
