import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { CameraStatus } from "../components/CameraStatus";
import type { Camera, Viewpoint } from "../types";
import { bounds } from "./geometry";
import { type Selection, type Shape, SlotShapes } from "./SlotShapes";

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

export function PlanView({
  title,
  shapes,
  ...selection
}: Selection & { title: string; shapes: Shape[] }) {
  const box = bounds(
    shapes.map(({ polygon }) => polygon),
    1.2,
  );
  return (
    <Zoomable title={title}>
      {/* biome-ignore lint/a11y/noSvgWithoutTitle: a title would pop up over every slot. */}
      <svg class="plan" viewBox={box.join(" ")}>
        <SlotShapes shapes={shapes} {...selection} />
      </svg>
    </Zoomable>
  );
}

interface CameraViewProps extends Selection {
  viewpoint: Viewpoint;
  camera?: Camera;
  frameUrl: string;
}

export function CameraView({ viewpoint, camera, frameUrl, ...selection }: CameraViewProps) {
  const [failedUrl, setFailedUrl] = useState("");
  const [loaded, setLoaded] = useState<[number, number]>();
  const [width, height] = loaded ?? [viewpoint.width, viewpoint.height];
  const shapes = viewpoint.slots.map(
    ({ id, polygon }): Shape => ({ id, polygon: polygon.map(([x, y]) => [x * width, y * height]) }),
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
        </svg>
      </div>
    </Zoomable>
  );
}
