import { useState } from "preact/hooks";
import { call, getAll } from "../api";
import { CameraStatus } from "../components/CameraStatus";
import { Field, FileButton, Form } from "../components/Form";
import { Problem, Secret, When } from "../components/feedback";
import { count } from "../format";
import { useAction, useLoaded } from "../hooks";
import { session } from "../session";
import type { Camera } from "../types";

const SOURCES = {
  push: "HTTP push",
  folder: "Watched folder",
  replay: "Replayed folder",
};

export function Cameras({ api }: { api: string }) {
  const cameras = useLoaded(`${api}/cameras/`, getAll<Camera>, { everyMs: 3000 });
  const [source, setSource] = useState("push");
  async function add({ name, interval_s, path }: Record<string, string>) {
    await call("POST", `${api}/cameras/`, { name, interval_s, source, config: { path } });
    setSource("push");
    await cameras.reload();
  }
  return (
    <section class="card stack">
      <h2>Cameras</h2>
      <When loaded={cameras}>
        {(all) =>
          all.length ? (
            <ul class="list">
              {all.map((camera) => (
                <CameraRow key={camera.key} api={api} camera={camera} reload={cameras.reload} />
              ))}
            </ul>
          ) : (
            <p class="muted">Add a camera, then load the layout file that outlines its slots.</p>
          )
        }
      </When>
      <Form submit="Add camera" onSubmit={add}>
        <Field label="Camera name">
          <input name="name" required maxLength={120} />
        </Field>
        {session.isSiteAdmin && (
          <Field label="Source">
            <select value={source} onChange={({ currentTarget }) => setSource(currentTarget.value)}>
              {Object.entries(SOURCES).map(([value, text]) => (
                <option key={value} value={value}>
                  {text}
                </option>
              ))}
            </select>
          </Field>
        )}
        {source !== "push" && (
          <Field label="Folder on the server">
            <input name="path" required placeholder="/srv/frames/gate" />
          </Field>
        )}
        <Field label="Seconds between frames">
          <input
            name="interval_s"
            type="number"
            min={0.2}
            max={3600}
            step="any"
            defaultValue={30}
            required
          />
        </Field>
      </Form>
    </section>
  );
}

function CameraRow({
  api,
  camera,
  reload,
}: {
  api: string;
  camera: Camera;
  reload: () => Promise<void>;
}) {
  const url = `${api}/cameras/${camera.key}/`;
  const action = useAction();
  const [token, setToken] = useState("");
  const [note, setNote] = useState("");

  async function loadLayout(file: File) {
    const target = `${api}/viewpoints/${camera.viewpoints[0]}/layout/`;
    setNote("");
    const layout = await call<{ slots: unknown[] }>("PUT", target, await file.text());
    setNote(`Loaded ${count(layout.slots.length, "slot")} from ${file.name}.`);
  }

  function makeToken() {
    if (camera.last_frame_at && !confirm("The token that this camera uses now will stop working."))
      return;
    action.run(async () => setToken((await call<{ token: string }>("POST", `${url}token/`)).token));
  }

  const send = (method: string, body?: object) =>
    action.run(() => call(method, url, body).then(reload));
  return (
    <li class="stack">
      <div class="row">
        <b>{camera.name}</b>
        <span class="muted">
          {camera.source}, every {camera.interval_s} s
        </span>
        <span class="grow">
          <CameraStatus camera={camera} />
        </span>
        <span class="row">
          <FileButton
            accept=".json"
            onFiles={([file]) => file && action.run(() => loadLayout(file))}
          >
            Load layout
          </FileButton>
          {camera.source === "push" && (
            <button type="button" onClick={makeToken}>
              New token
            </button>
          )}
          <button type="button" onClick={() => send("PATCH", { is_enabled: !camera.is_enabled })}>
            {camera.is_enabled ? "Disable" : "Enable"}
          </button>
          <button
            type="button"
            onClick={() =>
              confirm(`Remove ${camera.name}? Its slots and labels stay.`) && send("DELETE")
            }
          >
            Remove
          </button>
        </span>
      </div>
      {note && <p role="status">{note}</p>}
      {token && (
        <Secret
          value={`curl -H "Authorization: Bearer ${token}" --data-binary @frame.jpg ${location.origin}/api/v1/frames/`}
        >
          Send each frame like this. Copy it now: the token is not shown again.
        </Secret>
      )}
      <Problem message={action.error} />
    </li>
  );
}
