import { useState } from "preact/hooks";
import { call, get } from "../api";
import { Choice } from "../components/Form";
import { Age, Problem } from "../components/feedback";
import { dateTime, duration, label, percent } from "../format";
import { useAction, useLoaded } from "../hooks";
import { KINDS, type MapSlot, type Role, type State } from "../types";
import { type SlotTimeline, Timeline } from "./Timeline";
import "./slot.css";

interface SlotDetail {
  closed_until: string | null;
  correction: { corrected_to: State; author: string | null; made_at: string } | null;
  status: {
    since: string | null;
    p_occupied: number | null;
    read_at: string | null;
    is_blocked: boolean;
  };
}

interface Props {
  api: string;
  slot: MapSlot;
  state: State;
  role: Role;
  /** When a frame that shows the slot last arrived. */
  frameAt: number;
  unjudged?: string;
  /** Counts the times that slots were edited. */
  snapshots: number;
  startClosing: () => void;
  close: () => void;
}

const OPPOSITE: Partial<Record<State, State>> = { free: "occupied", occupied: "free" };

export function SlotPanel(props: Props) {
  const { api, slot, state, role, frameAt, unjudged, snapshots, startClosing, close } = props;
  const url = `${api}/slots/${slot.key}/`;
  const detail = useLoaded(url, get<SlotDetail>, { version: `${state} ${frameAt} ${snapshots}` });
  const timeline = useLoaded(`${url}timeline/`, get<SlotTimeline>, {
    version: state,
    everyMs: 60_000,
  });
  const action = useAction();
  const [failedUrl, setFailedUrl] = useState("");
  const cropUrl = `${url}crop/?at=${frameAt}`;
  const send = (method: string, path: string, body?: object) =>
    action.run(() => call(method, `${url}${path}`, body).finally(detail.reload));
  const { correction, closed_until } = detail.data ?? {};
  const stay = state === "occupied" && timeline.data?.taken_since ? timeline.data : undefined;
  const opposite = OPPOSITE[state];
  const { since, p_occupied: p = null, read_at, is_blocked } = detail.data?.status ?? {};
  const began = stay?.taken_since ?? since;
  return (
    <section class="card stack slot-panel" aria-label={`Slot ${slot.id}`}>
      <header class="row">
        <h2>Slot {slot.id}</h2>
        <span class="grow row">
          <span class={`swatch ${state}`} /> {label(state)}
        </span>
        <button type="button" aria-label="Close the slot's details" onClick={close}>
          ✕
        </button>
      </header>
      <div class="slot-facts">
        {failedUrl === cropUrl ? (
          <p class="crop muted">No recent frame</p>
        ) : (
          <img
            class="crop"
            src={cropUrl}
            alt={`Slot ${slot.id} now`}
            onError={() => setFailedUrl(cropUrl)}
          />
        )}
        <dl class="facts">
          <dt>{state === "occupied" ? "Taken" : label(state)} for</dt>
          <dd>{began ? <Age since={began} suffix="" /> : "–"}</dd>
          {!!stay?.unseen_s && (
            <>
              <dt>Of that, unseen</dt>
              <dd>{duration(stay.unseen_s * 1000)}</dd>
            </>
          )}
          <dt>Last seen</dt>
          <dd>{read_at ? <Age since={read_at} /> : detail.data ? "Not lately" : "–"}</dd>
          <dt>Model reads</dt>
          <dd>
            {p === null
              ? "–"
              : `${percent(Math.max(p, 1 - p), 0)} ${p < 0.5 ? "free" : "occupied"}`}
          </dd>
        </dl>
      </div>
      {role !== "viewer" && (
        <div class="row slot-actions">
          {correction ? (
            <button
              type="button"
              disabled={action.busy}
              onClick={() => send("DELETE", "correction/")}
            >
              Undo correction
            </button>
          ) : (
            opposite && (
              <button
                type="button"
                disabled={action.busy}
                onClick={() => send("PUT", "correction/", { corrected_to: opposite })}
              >
                Wrong: it is {opposite}
              </button>
            )
          )}
          {state === "closed" && (
            <button
              type="button"
              disabled={action.busy}
              onClick={() => send("PATCH", "", { is_closed: false })}
            >
              Reopen
            </button>
          )}
          <button type="button" onClick={startClosing}>
            {state === "closed" ? "Row or end time…" : "Close slot…"}
          </button>
        </div>
      )}
      <Problem message={action.error || detail.error?.message || timeline.error?.message} />
      {state === "closed" && detail.data && (
        <p class="notice">
          Closed until {closed_until ? dateTime(closed_until) : "it is reopened"}.
        </p>
      )}
      {correction && (
        <p class="notice">
          {correction.author ?? "Someone"} corrected it to {correction.corrected_to}{" "}
          <Age since={correction.made_at} />. That holds until the scene changes.
        </p>
      )}
      {is_blocked && <p class="notice warn">A badly parked vehicle blocks this slot.</p>}
      {timeline.data && <Timeline timeline={timeline.data} />}
      {unjudged && <p class="muted">Parking here is not judged: {unjudged}.</p>}
      {role === "admin" ? (
        <Choice
          aria-label="Kind of slot"
          value={slot.kind}
          options={KINDS.map((kind) => [kind, label(kind)])}
          onInput={({ currentTarget }) => send("PATCH", "", { kind: currentTarget.value })}
        />
      ) : (
        <p class="muted">{label(slot.kind)} slot</p>
      )}
    </section>
  );
}
