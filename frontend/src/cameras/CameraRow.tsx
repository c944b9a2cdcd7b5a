import { useState } from "preact/hooks";
import { call } from "../api";
import { CameraStatus } from "../components/CameraStatus";
import { Problem, Secret } from "../components/feedback";
import { useAction } from "../hooks";
import { SOURCES } from "./addresses";
import { CameraForm } from "./CameraForm";
import type { CameraDetails, View } from "./types";
import { ViewRow } from "./ViewRow";

const USUAL_TOUR_S = 120;

interface Props {
  api: string;
  slug: string;
  camera: CameraDetails;
  views: View[];
  reload: () => Promise<void>;
}

export function CameraRow({ api, slug, camera, views, reload }: Props) {
  const url = `${api}/cameras/${camera.key}/`;
  const action = useAction();
  const [token, setToken] = useState("");
  const [isEditing, setEditing] = useState(false);

  function makeToken() {
    if (camera.last_frame_at && !confirm("The token that this camera uses now will stop working."))
      return;
    action.run(async () => setToken((await call<{ token: string }>("POST", `${url}token/`)).token));
  }

  async function addPreset() {
    const name = prompt("The preset's name:", `Preset ${views.length + 1}`);
    if (!name) return;
    await call("POST", `${api}/viewpoints/`, { camera: camera.key, name });
    if (!camera.tour_s) await call("PATCH", url, { tour_s: USUAL_TOUR_S });
    await reload();
  }

  const needsToken = camera.source === "push" && camera.status === "waiting" && !token;
  const send = (method: string, body?: object) =>
    action.run(() => call(method, url, body).then(reload));
  return (
    <li class="stack">
      <div class="row">
        <b>{camera.name}</b>
        <span class="muted">
          {SOURCES[camera.source] ?? camera.source}, every {camera.interval_s} s
          {camera.tour_s > 0 && `, a round in ${camera.tour_s} s`}
        </span>
        <span class="grow">
          <CameraStatus camera={camera} />
        </span>
        <span class="row">
          <button type="button" aria-expanded={isEditing} onClick={() => setEditing(!isEditing)}>
            Settings
          </button>
          {camera.source === "push" && (
            <button type="button" class={needsToken ? "primary" : ""} onClick={makeToken}>
              New token
            </button>
          )}
          <button
            type="button"
            title="For a camera that tours between presets"
            onClick={() => action.run(addPreset)}
          >
            Add preset
          </button>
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
      {isEditing && (
        <CameraForm
          api={api}
          camera={camera}
          onSaved={() => reload().then(() => setEditing(false))}
        />
      )}
      {needsToken && (
        <p class="muted">No frame has come yet. Make a token to see how to send one.</p>
      )}
      {token && (
        <Secret
          value={`curl -H "Authorization: Bearer ${token}" --data-binary @frame.jpg ${location.origin}/api/v1/frames/`}
        >
          Send each frame like this, or give the token to <code>parkweb relay</code>. Copy it now:
          it is not shown again.
        </Secret>
      )}
      <Problem message={action.error} />
      <ul class={`stack ${views.length > 1 ? "presets" : ""}`}>
        {views.map((view) => (
          <ViewRow
            key={view.key}
            {...{ api, slug, view }}
            isPreset={views.length > 1}
            reload={reload}
          />
        ))}
      </ul>
    </li>
  );
}
