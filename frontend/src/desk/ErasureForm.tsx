import { useState } from "preact/hooks";
import { call, getAll } from "../api";
import { Field, Form } from "../components/Form";
import { Problem } from "../components/feedback";
import { count } from "../format";
import { useAction, useLoaded } from "../hooks";
import type { Camera } from "../types";
import "./desk.css";

type Counts = Record<string, number>;

const NOUNS = {
  frames: "stored frame",
  labels: "label",
  alert_pictures: "alert picture",
  audit_pictures: "audit picture",
  reference_frames: "reference frame",
  latest_frames: "live frame",
};

const told = (counts: Counts) =>
  Object.entries(NOUNS)
    .flatMap(([name, noun]) => (counts[name] ? [count(counts[name], noun)] : []))
    .join(", ");

export function ErasureForm({ api }: { api: string }) {
  const cameras = useLoaded(`${api}/cameras/`, getAll<Camera>);
  const [counted, setCounted] = useState<{ asked: object; counts: Counts }>();
  const [erased, setErased] = useState<Counts>();
  const action = useAction();
  async function look({ camera, since, until }: Record<string, string>) {
    const asked = {
      camera: camera || null,
      since: since ? new Date(since) : null,
      until: until ? new Date(until) : null,
    };
    setErased(undefined);
    setCounted({ asked, counts: await call("POST", `${api}/erasure/count/`, asked) });
  }
  async function erase() {
    setErased(await call<Counts>("POST", `${api}/erasure/`, counted?.asked));
    setCounted(undefined);
  }
  return (
    <div class="stack ruled erasure" onInput={() => setCounted(undefined)}>
      <h3>Erase pictures</h3>
      <Form submit="Count" onSubmit={look} keepValues>
        <Field label="Taken by">
          <select name="camera" onFocus={cameras.reload}>
            <option value="">Any camera</option>
            {cameras.data?.map(({ key, name }) => (
              <option key={key} value={key}>
                {name}
              </option>
            ))}
          </select>
        </Field>
        <Field label="From">
          <input name="since" type="datetime-local" />
        </Field>
        <Field label="Up to">
          <input name="until" type="datetime-local" />
        </Field>
      </Form>
      {counted && told(counted.counts) ? (
        <div class="notice bad row" role="alert">
          <span class="grow">
            This erases {told(counted.counts)}. It cannot be undone.
            {!!counted.counts.reference_frames &&
              " The next frame becomes the reference, so check first that the camera has not moved."}
          </span>
          <button type="button" disabled={action.busy} onClick={() => action.run(erase)}>
            Erase for good
          </button>
        </div>
      ) : (
        <p class="muted" role="status">
          {counted && <b>There are no such pictures. </b>}
          {erased && <b>Erased {told(erased) || "nothing"}. </b>}
          Times are by this device's clock; an empty one sets no limit. You see a count first.
        </p>
      )}
      <Problem message={action.error || cameras.error?.message} />
    </div>
  );
}
