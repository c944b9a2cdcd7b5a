import { useState } from "preact/hooks";
import { getAll } from "../api";
import { CameraForm } from "../cameras/CameraForm";
import { CameraRow } from "../cameras/CameraRow";
import type { CameraDetails, View } from "../cameras/types";
import { When } from "../components/feedback";
import { useLoaded } from "../hooks";
import { useMap } from "../map/useMap";
import type { TabProps } from "../pages/LotPage";
import "../cameras/cameras.css";

const load = (api: string) =>
  Promise.all([getAll<CameraDetails>(`${api}/cameras/`), getAll<View>(`${api}/viewpoints/`)]);

export function Cameras({ lot, api, live }: TabProps) {
  const loaded = useLoaded(api, load, { everyMs: 3000 });
  const map = useMap(api, live).data;
  const [isAdding, setAdding] = useState(false);
  const [cameras = [], views = []] = loaded.data ?? [];
  const slotCounts = new Map(map?.viewpoints.map(({ key, slots }) => [key, slots.length]));
  const viewsOf = Map.groupBy(
    views.map((view) => ({ ...view, slots: map && (slotCounts.get(view.key) ?? 0) })),
    ({ camera }) => camera,
  );
  return (
    <section class="card stack">
      <header class="row">
        <h2 class="grow">Cameras</h2>
        {cameras.length > 0 && (
          <button type="button" aria-expanded={isAdding} onClick={() => setAdding(!isAdding)}>
            New camera
          </button>
        )}
      </header>
      <When loaded={loaded}>
        {() => (
          <>
            {!cameras.length && (
              <p class="muted">Add a camera, then draw the slots that it sees.</p>
            )}
            {(isAdding || !cameras.length) && (
              <CameraForm api={api} onSaved={() => loaded.reload().then(() => setAdding(false))} />
            )}
            <ul class="list">
              {cameras.map((camera) => (
                <CameraRow
                  key={camera.key}
                  {...{ api, camera }}
                  slug={lot.slug}
                  views={viewsOf.get(camera.key) ?? []}
                  reload={loaded.reload}
                />
              ))}
            </ul>
          </>
        )}
      </When>
    </section>
  );
}
