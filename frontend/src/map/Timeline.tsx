import { dateTime, duration, label } from "../format";
import type { State } from "../types";

interface Span {
  state: State;
  cause: string;
  start: string;
  end: string;
}

export interface SlotTimeline {
  start: string;
  end: string;
  spans: Span[];
  taken_since: string | null;
  unseen_s: number;
}

const LISTED = 20;
const CAUSES: Record<string, string> = {
  correction: "corrected",
  camera_silent: "camera silent",
  unusable_frame: "unusable frame",
  blocked: "blocked",
};

const lengthOf = ({ start, end }: Pick<Span, "start" | "end">) =>
  Date.parse(end) - Date.parse(start);
const clock = (iso: string) => new Date(iso).toLocaleTimeString([], { timeStyle: "short" });

export function Timeline({ timeline: { spans, end } }: { timeline: SlotTimeline }) {
  const start = spans[0]?.start;
  if (!start) return null;
  return (
    <details class="timeline">
      <summary>
        <span class="timeline-bar" aria-hidden="true">
          {spans.map((span) => (
            <span
              key={span.start + span.end}
              class={`swatch ${span.state}`}
              style={{ flexGrow: lengthOf(span) }}
              title={`${label(span.state)} from ${dateTime(span.start)}`}
            />
          ))}
        </span>
        <span class="row muted">
          <span class="grow">Last {duration(lengthOf({ start, end }))}</span>
          <span class="timeline-more">Changes</span>
        </span>
      </summary>
      <ul>
        {spans
          .slice(-LISTED)
          .reverse()
          .map((span) => (
            <li key={span.start + span.end} class="row">
              <span class="muted">{clock(span.start)}</span>
              <span class="grow">
                {label(span.state)}
                {CAUSES[span.cause] && `, ${CAUSES[span.cause]}`}
              </span>
              <span class="muted">{duration(lengthOf(span))}</span>
            </li>
          ))}
      </ul>
    </details>
  );
}
