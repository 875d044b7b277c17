import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Loadable } from "../../api/use-api.ts";
import { Card } from "../../components/card.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { Phrases } from "../../components/phrases.tsx";
import { useService } from "../../shell/service.ts";
import { eventsOf, type Past } from "./events.ts";

const FIRST_EVENTS = 4;
const FURTHER_EVENTS = 50;

export function History({ loading, past }: { loading: Loadable<unknown>; past: Past | undefined }): VNode {
  const { time } = useService();
  const [shown, setShown] = useState(FIRST_EVENTS);
  const events = past ? eventsOf(past) : [];
  return (
    <Card title="History" about="Advice, changes and OOM kills, newest first">
      <Loaded from={loading}>
        {() => (
          <div class="card-body">
            <ol class="events">
              {events.slice(0, shown).map(({ at, tone, title, details }, index) => (
                <li key={index}>
                  <span class={`dot ${tone}`} />
                  <div class="split">
                    <strong>{title}</strong>
                    <time class="small muted" dateTime={at}>
                      {time(at)}
                    </time>
                  </div>
                  <Phrases class="small muted" of={details} />
                </li>
              ))}
            </ol>
            {events.length > shown && (
              <button type="button" class="button" onClick={() => setShown(shown + FURTHER_EVENTS)}>
                Show older ({events.length - shown})
              </button>
            )}
          </div>
        )}
      </Loaded>
    </Card>
  );
}
