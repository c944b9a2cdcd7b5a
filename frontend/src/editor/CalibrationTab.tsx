import { useState } from "preact/hooks";
import { call, get } from "../api";
import { Field, Form } from "../components/Form";
import { Badge, When } from "../components/feedback";
import { count } from "../format";
import { useLoaded } from "../hooks";
import { distance, pathOf, scaled } from "../map/geometry";
import { planBounds, Underlay } from "../map/Underlay";
import type { TabProps } from "../pages/LotPage";
import type { Point, Polygon } from "../types";
import { EditorFrame, type EditorProps, NoFrame, useFrame } from "./EditorFrame";
import { type Gestures, type Pointing, Stage } from "./Stage";
import { snapped } from "./snapping";

const MIN_POINTS = 5;
const GRAB_PX = 12;
const MEASURES = {
  slot_width_m: "Slot width, m",
  slot_length_m: "Slot length, m",
  camera_height_m: "Camera height, m",
};
const PROGRESS = {
  settled: ["good", "Calibrated"],
  in_doubt: ["warn", "Not settled: no parking is judged"],
  working: ["plain", "Working…"],
  no_frame: ["warn", "Waiting for a frame"],
  no_slots: ["warn", "Waiting for slots"],
} as const;

interface Calibration {
  hints: Record<keyof typeof MEASURES, number | null> & { points: [Point, Point][] };
  progress: Exclude<keyof typeof PROGRESS, "no_slots">;
  doubt: string | null;
  camera_height_m: number | null;
  error_px: number | null;
  vehicles: number;
  grid: Polygon[];
  box: Polygon | null;
}

export const CalibrationTab = (props: TabProps) => (
  <EditorFrame {...props} part="calibration">
    {(chosen) => <Opening key={chosen.viewpoint.key} {...chosen} />}
  </EditorFrame>
);

function Opening(props: EditorProps) {
  const { api, live, viewpoint } = props;
  const url = `${api}/viewpoints/${viewpoint.key}/calibration/`;
  const loaded = useLoaded(url, get<Calibration>, { version: live.calibrations + live.snapshots });
  const save = (hints: object) => call("PUT", url, hints).then(loaded.reload);
  return (
    <When loaded={loaded}>
      {(calibration) => <Calibrating {...props} calibration={calibration} save={save} />}
    </When>
  );
}

interface Props extends EditorProps {
  calibration: Calibration;
  save: (hints: object) => Promise<void>;
}

function Calibrating({ calibration, save, ...props }: Props) {
  const { api, map, viewpoint } = props;
  const { width, height } = viewpoint;
  const { hints, grid, box } = calibration;
  const frame = useFrame(props);
  const inPixels = (polygon: Polygon) => scaled(polygon, width, height);
  const [inFrame, setInFrame] = useState(() => inPixels(hints.points.map(([spot]) => spot)));
  const [onPlan, setOnPlan] = useState(() => hints.points.map(([, spot]) => spot));
  const [isMatching, setMatching] = useState(hints.points.length > 0);
  const outlines = viewpoint.slots.map(({ polygon }) => inPixels(polygon));
  const level = map.levels.find(({ key }) => key === viewpoint.level) ?? map.levels[0];
  const plan = map.slots.flatMap((s) => (s.level === level?.key && s.outline ? [s.outline] : []));
  const needsSlots = !outlines.length && !hints.points.length;
  const [tone, verdict] = PROGRESS[needsSlots ? "no_slots" : calibration.progress];

  async function submit(values: Record<string, string>) {
    const spots = isMatching ? scaled(inFrame, 1 / width, 1 / height) : [];
    if (isMatching && spots.length !== onPlan.length)
      throw new Error("Each point needs a place both in the frame and on the plan.");
    const measures = Object.keys(MEASURES).map((name) => [name, values[name] || null]);
    await save({ ...Object.fromEntries(measures), points: spots.map((s, i) => [s, onPlan[i]]) });
  }

  return (
    <div class="editor">
      <div class="stack">
        {frame.isMissing && <NoFrame slug={props.lot.slug} />}
        <div class={isMatching ? "side-by-side" : ""}>
          <Stage
            label="The frame, with the calibration's grid"
            class="photo"
            world={[0, 0, width, height]}
            {...(isMatching && marking(inFrame, setInFrame, outlines))}
          >
            {(pixel) => (
              <>
                <image href={frame.url} {...{ width, height }} preserveAspectRatio="none" />
                <svg {...{ width, height }} aria-hidden="true">
                  <path class="outlines" d={pathOf(outlines)} />
                  <path class="grid" d={pathOf(grid.map(inPixels), false)} />
                  {box && <path class="test-box" d={pathOf(edgesOf(inPixels(box)))} />}
                </svg>
                {isMatching && <Marks spots={inFrame} pixel={pixel} />}
              </>
            )}
          </Stage>
          {isMatching && level && (
            <Stage
              label="The plan"
              world={planBounds(plan, level)}
              {...marking(onPlan, setOnPlan, plan)}
            >
              {(pixel) => (
                <>
                  <Underlay api={api} level={level} />
                  <path class="outlines" d={pathOf(plan)} />
                  <Marks spots={onPlan} pixel={pixel} />
                </>
              )}
            </Stage>
          )}
        </div>
      </div>
      <aside class="card stack">
        <p role="status">
          <Badge tone={tone}>{verdict}</Badge>
        </p>
        {needsSlots ? (
          <p class="muted">
            Calibration measures the ground, for the plan and for parking alerts. It runs by itself
            once you{" "}
            <a href={`/lots/${props.lot.slug}/editor/?viewpoint=${viewpoint.key}`}>
              draw the slots
            </a>
            .
          </p>
        ) : (
          calibration.doubt && <p class="notice warn">{calibration.doubt}</p>
        )}
        {calibration.camera_height_m !== null && (
          <>
            <dl class="facts">
              <dt>Camera height</dt>
              <dd>{calibration.camera_height_m.toFixed(1)} m</dd>
              <dt>Misfit</dt>
              <dd>{calibration.error_px?.toFixed(1)} px</dd>
              <dt>Refined with</dt>
              <dd>
                {calibration.vehicles ? count(calibration.vehicles, "vehicle") : "No vehicles yet"}
              </dd>
            </dl>
            <p class="muted">
              The grid should lie flat and follow the painted lines. The box should look like a car
              standing upright in its slot. If not, enter what you have measured.
            </p>
          </>
        )}
        <Form submit="Calibrate" onSubmit={submit} keepValues>
          {Object.entries(MEASURES).map(([name, text]) => (
            <Field key={name} label={text}>
              <input
                name={name}
                type="number"
                step="any"
                placeholder="Optional"
                required={name === "slot_width_m"}
                defaultValue={hints[name as keyof typeof MEASURES] ?? ""}
              />
            </Field>
          ))}
          <label class="switches">
            <input type="checkbox" checked={isMatching} onChange={() => setMatching(!isMatching)} />{" "}
            Match points to the plan
          </label>
          {isMatching && (
            <PointList
              inFrame={inFrame}
              onPlan={onPlan}
              setOnPlan={setOnPlan}
              remove={(index) => {
                setInFrame(inFrame.toSpliced(index, 1));
                setOnPlan(onPlan.toSpliced(index, 1));
              }}
            />
          )}
        </Form>
      </aside>
    </div>
  );
}

/** A tap adds a spot, and a drag moves one. */
function marking(spots: Point[], set: (spots: Point[]) => void, outlines: Polygon[]): Gestures {
  const spotAt = (pointing: Pointing) => snapped(pointing, outlines);
  return {
    onTap: (pointing) => set([...spots, spotAt(pointing)]),
    onDrag: ({ at, pixel }) => {
      const index = spots.findIndex((spot) => distance(spot, at) < GRAB_PX * pixel);
      return index < 0 ? undefined : { move: (to) => set(spots.with(index, spotAt(to))) };
    },
  };
}

function edgesOf(box: Polygon): Polygon[] {
  const [base, top] = [box.slice(0, 4), box.slice(4)];
  return [base, top, ...base.map((corner, index) => [corner, top[index] ?? corner])];
}

function Marks({ spots, pixel }: { spots: Point[]; pixel: number }) {
  return (
    <>
      {spots.map(([x, y], index) => (
        <g key={index} class="mark" transform={`translate(${x} ${y}) scale(${pixel})`}>
          <circle r={4} />
          <text x={11} y={-10}>
            {index + 1}
          </text>
        </g>
      ))}
    </>
  );
}

interface PointListProps {
  inFrame: Point[];
  onPlan: Point[];
  setOnPlan: (spots: Point[]) => void;
  remove: (index: number) => void;
}

function PointList({ inFrame, onPlan, setOnPlan, remove }: PointListProps) {
  const rows = Array.from({ length: Math.max(inFrame.length, onPlan.length) }, (_, i) => i);
  function type(index: number, axis: 0 | 1, value: number) {
    const spots = rows.slice(0, Math.max(index + 1, onPlan.length)).map((i) => onPlan[i] ?? [0, 0]);
    setOnPlan(spots.with(index, spots[index]?.with(axis, value || 0) ?? []) as Point[]);
  }
  return (
    <div class="stack switches">
      <p class="muted">
        Mark {MIN_POINTS} or more spots on the ground, far apart, in the frame and then on the plan.
        The plan must be to scale: use a picture under it, or type measured metres right and down.
      </p>
      {rows.map((index) => (
        <div key={index} class="point">
          <b>{index + 1}</b>
          {([0, 1] as const).map((axis) => (
            <input
              key={axis}
              type="number"
              step="any"
              placeholder={axis ? "Down" : "Right"}
              aria-label={`Point ${index + 1}, metres ${axis ? "down" : "right"}`}
              value={onPlan[index] ? Number(onPlan[index][axis].toFixed(2)) : ""}
              onChange={({ currentTarget }) => type(index, axis, currentTarget.valueAsNumber)}
            />
          ))}
          <button
            type="button"
            aria-label={`Remove point ${index + 1}`}
            onClick={() => remove(index)}
          >
            ✕
          </button>
        </div>
      ))}
    </div>
  );
}
