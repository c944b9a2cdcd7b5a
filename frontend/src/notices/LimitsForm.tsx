import { get } from "../api";
import { Choice, Field } from "../components/Form";
import { Problem, When } from "../components/feedback";
import { type Schedule, WeeklySchedule } from "../components/WeeklySchedule";
import { label } from "../format";
import { useLoaded } from "../hooks";
import type { TabProps } from "../pages/LotPage";
import { KINDS, type Polygon } from "../types";
import { useDraft } from "./useDraft";
import "./notices.css";

interface TimeLimit {
  kind: string;
  minutes: number | string;
  schedule: Schedule;
}

interface Limits {
  nearly_full_percent: number | string | null;
  time_limits: TimeLimit[];
  zones: { viewpoint: number; index: number; name: string; polygon: Polygon; schedule: Schedule }[];
}

const NEW_LIMIT: TimeLimit = { kind: "standard", minutes: 120, schedule: null };

const withChange = <T,>(rows: T[], row: T, change: Partial<T>) =>
  rows.map((each) => (each === row ? { ...each, ...change } : each));

export function LimitsForm({ api, lot }: TabProps) {
  const url = `${api}/limits/`;
  const loaded = useLoaded(url, get<Limits>);
  return (
    <section class="card stack">
      <h2>Time limits and fullness</h2>
      <p class="muted">
        These raise alerts. Times are the lot's own, in {lot.time_zone.replaceAll("_", " ")}.
      </p>
      <When loaded={loaded}>
        {(stored) => <Editor url={url} stored={stored} reload={loaded.reload} />}
      </When>
    </section>
  );
}

function Editor(props: { url: string; stored: Limits; reload: () => Promise<void> }) {
  const { draft, change, ...form } = useDraft(props.url, props.stored, props.reload);
  const { time_limits, zones } = draft;
  return (
    <form class="stack" onSubmit={form.save}>
      <div class="row fields">
        <Field label="Nearly full from, % of slots">
          <input
            type="number"
            min={1}
            max={100}
            placeholder="Never"
            value={draft.nearly_full_percent ?? ""}
            onInput={(event) => change({ nearly_full_percent: event.currentTarget.value || null })}
          />
        </Field>
      </div>
      <ul class="list" aria-label="Time limits">
        {time_limits.map((limit, index) => (
          <LimitRow
            key={index}
            limit={limit}
            onChange={(part) => change({ time_limits: withChange(time_limits, limit, part) })}
            onRemove={() => change({ time_limits: time_limits.filter((each) => each !== limit) })}
          />
        ))}
      </ul>
      <p>
        <button
          type="button"
          onClick={() => change({ time_limits: [...time_limits, { ...NEW_LIMIT }] })}
        >
          Add time limit
        </button>
      </p>
      <h3>No-parking zones</h3>
      <p class="muted">
        {zones.length
          ? "Outside a zone's hours, vehicles may park in it."
          : "Draw a zone in the editor, then give it hours here."}
      </p>
      <ul class="list" aria-label="No-parking zones">
        {zones.map((zone) => (
          <li key={`${zone.viewpoint}.${zone.index}`} class="row limit">
            <figure>
              <svg class="zone-sketch" viewBox="0 0 1 1" preserveAspectRatio="none" role="img">
                <title>Where the zone lies in the camera's frame</title>
                <polygon points={zone.polygon.join(" ")} />
              </svg>
            </figure>
            <WeeklySchedule
              label={`${zone.name}: zone ${zone.index + 1}`}
              value={zone.schedule}
              onChange={(schedule) => change({ zones: withChange(zones, zone, { schedule }) })}
            />
          </li>
        ))}
      </ul>
      <div class="row">
        <button type="submit" class="primary" disabled={form.busy}>
          Save limits
        </button>
        <b role="status">{form.isSaved && "Limits saved."}</b>
      </div>
      <Problem message={form.error} />
    </form>
  );
}

interface RowProps {
  limit: TimeLimit;
  onChange: (change: Partial<TimeLimit>) => void;
  onRemove: () => void;
}

function LimitRow({ limit, onChange, onRemove }: RowProps) {
  return (
    <li class="row limit">
      <Field label="Kind of slot">
        <Choice
          options={KINDS.map((kind) => [kind, label(kind)])}
          value={limit.kind}
          onInput={(event) => onChange({ kind: event.currentTarget.value })}
        />
      </Field>
      <Field label="Longest stay, minutes">
        <input
          type="number"
          min={1}
          required
          value={limit.minutes}
          onInput={(event) => onChange({ minutes: event.currentTarget.value })}
        />
      </Field>
      <WeeklySchedule value={limit.schedule} onChange={(schedule) => onChange({ schedule })} />
      <button type="button" onClick={onRemove}>
        Remove limit
      </button>
    </li>
  );
}
