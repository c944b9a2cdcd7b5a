import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Footprints, footprintOf } from "../alerts/Footprints";
import { type Survey, UNJUDGED, type Vehicle } from "../alerts/types";
import { CameraStatus } from "../components/CameraStatus";
import type { Camera, Level, Polygon, Viewpoint } from "../types";
import { scaled } from "./geometry";
import { type Selection, type Shape, SlotShapes } from "./SlotShapes";
import { planBounds, Underlay } from "./Underlay";

const MAX_ZOOM = 8;

function Zoomable({
  title,
  extra,
  children,
}: {
  title: string;
  extra?: ComponentChildren;
  children: ComponentChildren;
}) {
  const [zoom, setZoom] = useState(1);
  return (
    <section class="card view">
      <header class="row">
        <h2>{title}</h2>
        <span class="grow">{extra}</span>
        <button
          type="button"
          aria-label={`Zoom out of ${title}`}
          disabled={zoom === 1}
          onClick={() => setZoom(zoom / 2)}
        >
          −
        </button>
        <button
          type="button"
          aria-label={`Zoom in on ${title}`}
          disabled={zoom === MAX_ZOOM}
          onClick={() => setZoom(zoom * 2)}
        >
          +
        </button>
      </header>
      <div class="viewport">
        <div class="canvas" style={{ "--zoom": zoom }}>
          {children}
        </div>
      </div>
    </section>
  );
}

interface PlanViewProps extends Selection {
  title: string;
  api: string;
  level: Level;
  shapes: Shape[];
  vehicles: (Vehicle & { outline: Polygon })[];
  openAlerts: Set<number>;
}

export function PlanView(props: PlanViewProps) {
  const { title, api, level, vehicles, openAlerts, shapes: slots, ...selection } = props;
  if (!slots.length) return null;
  // A well parked vehicle is drawn as its slot's car, under the name.
  const isAtHome = (v: Vehicle) => v.slots.length === 1 && !v.is_confirmed && v.alert === null;
  const cars = new Map(vehicles.filter(isAtHome).map((v) => [v.slots[0], v.outline]));
  const shapes = slots.map((shape) => ({ ...shape, car: cars.get(shape.id) }));
  const footprints = vehicles.flatMap((v) =>
    isAtHome(v) ? [] : footprintOf(v, v.outline, openAlerts),
  );
  const offenders = footprints.filter(({ standing }) => standing === "offender");
  const box = planBounds(
    [...shapes, ...offenders].map(({ polygon }) => polygon),
    level,
  );
  return (
    <Zoomable title={title}>
      {/* biome-ignore lint/a11y/noSvgWithoutTitle: a title would pop up over every slot. */}
      <svg class="plan" viewBox={box.join(" ")}>
        <Underlay api={api} level={level} />
        <SlotShapes shapes={shapes} {...selection} />
        <Footprints footprints={footprints} />
      </svg>
    </Zoomable>
  );
}

interface CameraViewProps extends Selection {
  viewpoint: Viewpoint;
  camera?: Camera;
  frameUrl: string;
  survey?: Survey;
  openAlerts: Set<number>;
}

export function CameraView(props: CameraViewProps) {
  const { viewpoint, camera, frameUrl, survey, openAlerts, ...selection } = props;
  const [failedUrl, setFailedUrl] = useState("");
  const [loaded, setLoaded] = useState<[number, number]>();
  const [width, height] = loaded ?? [viewpoint.width, viewpoint.height];
  const reasons = new Map(
    Object.entries(survey?.unjudged ?? {}).map(([id, why]) => [id, UNJUDGED[why]]),
  );
  const shapes = viewpoint.slots.map(
    ({ id, polygon }): Shape => ({
      id,
      polygon: scaled(polygon, width, height),
      unjudged: reasons.get(id),
    }),
  );
  const footprints = (survey?.vehicles ?? []).flatMap((vehicle) =>
    footprintOf(vehicle, scaled(vehicle.footprint, width, height), openAlerts),
  );
  return (
    <Zoomable title={viewpoint.name} extra={camera && <CameraStatus camera={camera} />}>
      <div class="frame" style={{ aspectRatio: `${width} / ${height}` }}>
        {failedUrl === frameUrl ? (
          <p>No recent frame has arrived from this camera.</p>
        ) : (
          <img
            src={frameUrl}
            alt={`The latest frame of ${viewpoint.name}`}
            onError={() => setFailedUrl(frameUrl)}
            onLoad={({ currentTarget: image }) =>
              setLoaded([image.naturalWidth, image.naturalHeight])
            }
          />
        )}
        {/* biome-ignore lint/a11y/noSvgWithoutTitle: a title would pop up over every slot. */}
        <svg class="overlay" viewBox={`0 0 ${width} ${height}`}>
          <SlotShapes shapes={shapes} {...selection} />
          <Footprints footprints={footprints} />
        </svg>
      </div>
    </Zoomable>
  );
}
