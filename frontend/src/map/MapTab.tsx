import { useState } from "preact/hooks";
import { titleOf } from "../alerts/AlertCard";
import { FootprintLegend } from "../alerts/Footprints";
import { unjudgedSlots, vehiclesOn } from "../alerts/merging";
import { useSurveys } from "../alerts/surveys";
import { getAll } from "../api";
import { Counts } from "../components/Counts";
import { Empty, When } from "../components/feedback";
import { count, label } from "../format";
import { useLoaded } from "../hooks";
import { tally } from "../live/stream";
import type { TabProps } from "../pages/LotPage";
import { type Camera, KINDS, type LotMap, type MapSlot, type State } from "../types";
import { ClosingPanel } from "./ClosingPanel";
import { SlotPanel } from "./SlotPanel";
import { useMap } from "./useMap";
import { CameraView, PlanView } from "./views";

const CAMERAS_AT_ONCE = 4;
const ALERTS_AT_ONCE = 4;

export function MapTab(props: TabProps) {
  const { lot, api, live } = props;
  const map = useMap(api, live);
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

function LiveMap({ lot, api, live, map, openAlerts }: TabProps & { map: LotMap }) {
  const cameras = useLoaded(`${api}/cameras/`, getAll<Camera>, { everyMs: 3000 });
  const [selected, select] = useState<string>();
  const [marked, mark] = useState<ReadonlySet<string>>();
  const [shownCameras, setShownCameras] = useState(CAMERAS_AT_ONCE);
  const [showsVehicles, setShowsVehicles] = useState(true);
  const surveys = useSurveys(api, live);
  const drawn = showsVehicles ? surveys : [];
  const unjudged = unjudgedSlots(map, surveys);
  const open = new Set(openAlerts.map(({ key }) => key));
  const stateOf = (id: string): State => live.states.get(id) ?? "unknown";
  const toggle = (id: string) => {
    const next = new Set(marked);
    if (!next.delete(id)) next.add(id);
    mark(next);
  };
  const selection = { stateOf, selected, marked, select: marked ? toggle : select };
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
  ]
    .map((group) => group.filter(({ slots }) => slots.length))
    .filter((group) => group.length > 1);
  const levels = map.levels.filter(({ key }) => map.slots.some(({ level }) => level === key));
  return (
    <div class={`map-layout ${live.staleSince ? "stale" : ""}`}>
      <aside class="stack">
        <section class="card stack" aria-label="Counts">
          <Counts tally={tallyOf(map.slots)} />
        </section>
        {slot && marked ? (
          <ClosingPanel {...{ api, slot, marked, mark, stateOf }} slots={map.slots} />
        ) : slot ? (
          <SlotPanel
            key={slot.key}
            snapshots={live.snapshots}
            startClosing={() => mark(new Set([slot.id]))}
            api={api}
            slot={slot}
            state={stateOf(slot.id)}
            role={lot.role}
            unjudged={surveys.length ? unjudged.get(slot.id) : undefined}
            frameAt={Math.max(0, ...showing.map(({ key }) => live.frames[key] ?? 0))}
            close={() => select(undefined)}
          />
        ) : null}
        {openAlerts.length > 0 && (
          <a class="card alert-links" href={`/lots/${lot.slug}/alerts/`}>
            <h2>{count(openAlerts.length, "open alert")}</h2>
            {openAlerts.slice(0, ALERTS_AT_ONCE).map((alert) => (
              <span key={alert.key} class="muted">
                {titleOf(alert)}
              </span>
            ))}
          </a>
        )}
        {(groups.length > 0 || surveys.length > 0) && (
          <section class="card stack map-details" aria-label="Details">
            {groups.map((group) => (
              <dl key={group[0]?.name} class="breakdown">
                {group.flatMap(({ name, slots }) => [
                  <dt key={`${name} name`}>{name}</dt>,
                  <dd key={name}>
                    <b>{tallyOf(slots).free}</b> free of {slots.length}
                  </dd>,
                ])}
              </dl>
            ))}
            {surveys.length > 0 && (
              <>
                <label>
                  <input
                    type="checkbox"
                    checked={showsVehicles}
                    onChange={() => setShowsVehicles(!showsVehicles)}
                  />{" "}
                  Show vehicles
                </label>
                {showsVehicles && <FootprintLegend />}
              </>
            )}
          </section>
        )}
        {!slot && (
          <p class="muted map-hint">
            {map.slots.length
              ? "Select a slot for its picture and timeline."
              : "There are no slots yet. An admin can draw them in the Editor."}
          </p>
        )}
      </aside>
      <div class="views">
        <div class="stack">
          {levels.map((level) => (
            <PlanView
              key={level.key}
              title={levels.length > 1 ? level.name : "Plan"}
              {...{ api, level, ...selection }}
              shapes={map.slots.flatMap(({ id, kind, outline, level: on }) =>
                outline && on === level.key
                  ? [{ id, kind, polygon: outline, unjudged: drawn.length ? unjudged.get(id) : "" }]
                  : [],
              )}
              vehicles={vehiclesOn(level.key, drawn)}
              openAlerts={open}
            />
          ))}
        </div>
        <div class="stack">
          {map.viewpoints.slice(0, shownCameras).map((viewpoint) => (
            <CameraView
              key={viewpoint.key}
              viewpoint={viewpoint}
              survey={drawn.find((survey) => survey.viewpoint === viewpoint.key)}
              openAlerts={open}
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
