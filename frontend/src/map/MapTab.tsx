import { useState } from "preact/hooks";
import { get, getAll } from "../api";
import { Counts } from "../components/Counts";
import { Empty, When } from "../components/feedback";
import { label } from "../format";
import { useLoaded } from "../hooks";
import { tally } from "../live/stream";
import type { TabProps } from "../pages/LotPage";
import { type Camera, KINDS, type LotMap, type MapSlot, type State } from "../types";
import { SlotPanel } from "./SlotPanel";
import { CameraView, PlanView } from "./views";

const CAMERAS_AT_ONCE = 4;

export function MapTab(props: TabProps) {
  const { lot, api, live } = props;
  const map = useLoaded(`${api}/map/`, get<LotMap>, { version: live.snapshots });
  return (
    <When loaded={map}>
      {(data) =>
        data.slots.length || data.viewpoints.length ? (
          <LiveMap {...props} map={data} />
        ) : (
          <Empty title="This lot has no cameras or slots yet">
            {lot.role === "admin" ? (
              <a href={`/lots/${lot.slug}/setup/`}>Add a camera and its layout</a>
            ) : (
              "Its admin can add them."
            )}
          </Empty>
        )
      }
    </When>
  );
}

function LiveMap({ lot, api, live, map }: TabProps & { map: LotMap }) {
  const cameras = useLoaded(`${api}/cameras/`, getAll<Camera>, { everyMs: 3000 });
  const [selected, select] = useState<string>();
  const [shownCameras, setShownCameras] = useState(CAMERAS_AT_ONCE);
  const stateOf = (id: string): State => live.states.get(id) ?? "unknown";
  const selection = { stateOf, selected, select };
  const slot = map.slots.find(({ id }) => id === selected);
  const showing = map.viewpoints.filter(({ slots }) => slots.some(({ id }) => id === selected));
  const tallyOf = (slots: MapSlot[]) => tally(slots.map(({ id }) => stateOf(id)));
  const groups = [
    map.levels.map(({ key, name }) => ({
      name,
      slots: map.slots.filter(({ level }) => level === key),
    })),
    KINDS.map((kind) => ({
      name: label(kind),
      slots: map.slots.filter((each) => each.kind === kind),
    })),
  ].map((group) => group.filter(({ slots }) => slots.length));
  const [levels = []] = groups;
  return (
    <div class={`map-layout ${live.staleSince ? "stale" : ""}`}>
      <aside class="stack">
        <section class="card stack" aria-label="Counts">
          <Counts tally={tallyOf(map.slots)} />
          {groups
            .filter((group) => group.length > 1)
            .map((group) => (
              <dl key={group[0]?.name} class="breakdown">
                {group.flatMap(({ name, slots }) => [
                  <dt key={`${name} name`}>{name}</dt>,
                  <dd key={name}>
                    <b>{tallyOf(slots).free}</b> free of {slots.length}
                  </dd>,
                ])}
              </dl>
            ))}
        </section>
        {slot ? (
          <SlotPanel
            api={api}
            slot={slot}
            state={stateOf(slot.id)}
            role={lot.role}
            frameAt={Math.max(0, ...showing.map(({ key }) => live.frames[key] ?? 0))}
            close={() => select(undefined)}
          />
        ) : (
          <p class="muted wide-only">
            {map.slots.length
              ? "Select a slot for its picture, age and confidence."
              : "There are no slots yet. An admin can load a layout under Set-up."}
          </p>
        )}
      </aside>
      <div class="views">
        <div class="stack">
          {levels.map(({ name, slots }) => {
            const shapes = slots.flatMap(({ id, kind, outline }) =>
              outline ? [{ id, kind, polygon: outline }] : [],
            );
            const title = levels.length > 1 ? name : "Plan";
            return (
              shapes.length > 0 && (
                <PlanView key={name} title={title} shapes={shapes} {...selection} />
              )
            );
          })}
        </div>
        <div class="stack">
          {map.viewpoints.slice(0, shownCameras).map((viewpoint) => (
            <CameraView
              key={viewpoint.key}
              viewpoint={viewpoint}
              camera={cameras.data?.find(({ key }) => key === viewpoint.camera)}
              frameUrl={`${api}/viewpoints/${viewpoint.key}/frame/?at=${live.frames[viewpoint.key] ?? 0}`}
              {...selection}
            />
          ))}
          {map.viewpoints.length > shownCameras && (
            <button type="button" onClick={() => setShownCameras(shownCameras * 2)}>
              Show more cameras
            </button>
          )}
        </div>
      </div>
    </div>
  );
}
