import { useState } from "preact/hooks";
import { call, get } from "../api";
import { Age, Problem } from "../components/feedback";
import { label, percent } from "../format";
import { useAction, useLoaded } from "../hooks";
import { KINDS, type MapSlot, type Role, type State } from "../types";

interface SlotDetail {
  is_closed: boolean;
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
  close: () => void;
}

export function SlotPanel({ api, slot, state, role, frameAt, unjudged, close }: Props) {
  const url = `${api}/slots/${slot.key}/`;
  const detail = useLoaded(url, get<SlotDetail>, { version: `${state} ${frameAt}` });
  const action = useAction();
  const [failedUrl, setFailedUrl] = useState("");
  const cropUrl = `${url}crop/?at=${frameAt}`;
  const edit = (fields: object) => action.run(() => call("PATCH", url, fields).then(detail.reload));
  const { since, p_occupied: p = null, read_at, is_blocked } = detail.data?.status ?? {};
  return (
    <section class="card stack slot-panel" aria-label={`Slot ${slot.id}`}>
      <header class="row">
        <h2>{slot.id}</h2>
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
          <dt>{label(state)} for</dt>
          <dd>{since ? <Age since={since} suffix="" /> : "–"}</dd>
          <dt>Last seen</dt>
          <dd>{read_at ? <Age since={read_at} /> : "Not lately"}</dd>
          <dt>Confidence</dt>
          <dd>
            {p === null
              ? "–"
              : `${percent(Math.max(p, 1 - p), 0)} ${p < 0.5 ? "free" : "occupied"}`}
          </dd>
        </dl>
      </div>
      {is_blocked && <p class="notice warn">A badly parked vehicle blocks this slot.</p>}
      {unjudged && <p class="muted">Parking here is not judged: {unjudged}.</p>}
      <div class="row">
        <select
          class="grow"
          aria-label="Kind of slot"
          value={slot.kind}
          disabled={role !== "admin"}
          onChange={({ currentTarget }) => edit({ kind: currentTarget.value })}
        >
          {KINDS.map((kind) => (
            <option key={kind} value={kind}>
              {label(kind)}
            </option>
          ))}
        </select>
        {role !== "viewer" && (
          <button
            type="button"
            disabled={action.busy}
            onClick={() => edit({ is_closed: state !== "closed" })}
          >
            {state === "closed" ? "Reopen" : "Mark closed"}
          </button>
        )}
      </div>
      <Problem message={action.error || detail.error?.message} />
    </section>
  );
}
