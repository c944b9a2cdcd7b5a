import { useEffect, useRef, useState } from "preact/hooks";
import { call } from "../api";
import { Choice, Field } from "../components/Form";
import { Problem } from "../components/feedback";
import { count } from "../format";
import { useAction } from "../hooks";
import type { MapSlot, State } from "../types";
import { rowOf } from "./rows";

interface Props {
  api: string;
  slot: MapSlot;
  slots: MapSlot[];
  stateOf: (id: string) => State;
  marked: ReadonlySet<string>;
  /** With nothing, it leaves the panel. */
  mark: (ids?: ReadonlySet<string>) => void;
}

const ENDS: [string, string][] = [
  ["never", "Until reopened"],
  ["1", "For 1 hour"],
  ["4", "For 4 hours"],
  ["24", "For 24 hours"],
  ["time", "Until a set time"],
];

export function ClosingPanel({ api, slot, slots, stateOf, marked, mark }: Props) {
  const [end, setEnd] = useState("never");
  const [time, setTime] = useState("");
  const action = useAction();
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus({ preventScroll: true }), []);
  const row = rowOf(slot, slots).map(({ id }) => id);
  const chosen = slots.map(({ id }) => id).filter((id) => marked.has(id));
  const closed = chosen.filter((id) => stateOf(id) === "closed");
  const send = (verb: string, body: object) =>
    action.run(() => call("POST", `${api}/slots/${verb}/`, body).then(() => mark()));
  function close(event: Event) {
    event.preventDefault();
    const until = new Date(end === "time" ? time : Date.now() + Number(end) * 3_600_000);
    send("close", { slots: chosen, until: end === "never" ? null : until });
  }
  return (
    <form class="card stack slot-panel" aria-label="Close slots" onSubmit={close}>
      <header class="row">
        <h2 class="grow" tabindex={-1} ref={heading}>
          Close slots
        </h2>
        <button type="button" onClick={() => mark()}>
          Cancel
        </button>
      </header>
      <p class="chosen-slots" role="status">
        Chosen: <b>{chosen.join(", ") || "none"}</b>
      </p>
      <p class="muted">Select slots on the map to add or drop them.</p>
      <div class="row slot-actions">
        {row.length > 1 && (
          <button
            type="button"
            disabled={row.every((id) => marked.has(id))}
            onClick={() => mark(new Set([...marked, ...row]))}
          >
            Whole row of {row.length}
          </button>
        )}
        <Choice
          aria-label="How long"
          options={ENDS}
          value={end}
          onInput={({ currentTarget }) => setEnd(currentTarget.value)}
        />
      </div>
      {end === "time" && (
        <Field label="Opens again at, by this device's clock">
          <input
            type="datetime-local"
            required
            value={time}
            onInput={({ currentTarget }) => setTime(currentTarget.value)}
          />
        </Field>
      )}
      <div class="row slot-actions">
        <button type="submit" class="primary" disabled={action.busy || !chosen.length}>
          Close {count(chosen.length, "slot")}
        </button>
        {closed.length > 0 && (
          <button
            type="button"
            disabled={action.busy}
            onClick={() => send("reopen", { slots: closed })}
          >
            Reopen {closed.length}
          </button>
        )}
      </div>
      <Problem message={action.error} />
    </form>
  );
}
