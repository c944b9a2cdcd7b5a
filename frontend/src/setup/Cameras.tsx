import { getAll } from "../api";
import { CameraForm } from "../cameras/CameraForm";
import { CameraRow } from "../cameras/CameraRow";
import type { CameraDetails, View } from "../cameras/types";
import { When } from "../components/feedback";
import { useLoaded } from "../hooks";
import "../cameras/cameras.css";

const load = (api: string) =>
  Promise.all([getAll<CameraDetails>(`${api}/cameras/`), getAll<View>(`${api}/viewpoints/`)]);

export function Cameras({ api }: { api: string }) {
  const loaded = useLoaded(api, load, { everyMs: 3000 });
  return (
    <section class="card stack">
      <h2>Cameras</h2>
      <When loaded={loaded}>
        {([cameras, views]) =>
          cameras.length ? (
            <ul class="list">
              {cameras.map((camera) => (
                <CameraRow
                  key={camera.key}
                  api={api}
                  camera={camera}
                  views={views.filter((view) => view.camera === camera.key)}
                  reload={loaded.reload}
                />
              ))}
            </ul>
          ) : (
            <p class="muted">Add a camera, then draw its slots or load a layout file.</p>
          )
        }
      </When>
      <CameraForm api={api} onSaved={loaded.reload} />
    </section>
  );
}
