import { useEffect, useState } from "preact/hooks";
import { Field } from "../components/Form";
import { count } from "../format";
import { centre, distance, pathOf } from "../map/geometry";
import type { Point } from "../types";
import { type Base, namesInUse, newSlots, undrawn, type Zone, zone } from "./drawing";
import { countedOn, freeNames, nextRowName, rowOf } from "./rows";
import type { Gestures } from "./Stage";
import type { Shape } from "./shapes";
import { snapped } from "./snapping";
import type { Draft } from "./useDraft";

const GRAB_PX = 11;
const MAX_IN_ROW = 200;
const MAX_CORNERS = 64;
const ZONE_HELP = "Click each corner, then the first one again.";
const HELP = {
  row: "Click the row's four outer corners. Start at its first slot, and go along the row first.",
  slot: "Click the slot's four corners on the ground.",
  area: `A vehicle within this area but in no slot raises an alert. ${ZONE_HELP}`,
  no_parking: `A vehicle that stays here raises an alert. ${ZONE_HELP}`,
  mask: `This part is blacked out of every frame from now on. ${ZONE_HELP}`,
};

export type TracingTool = "row" | "slot" | Zone;

/** The tools that make new shapes from clicks. */
export function useTracing(draft: Draft<Base>, tool: TracingTool | undefined) {
  const { base, shapes } = draft;
  const [corners, setCorners] = useState<Point[]>([]);
  const [hover, setHover] = useState<Point>();
  const [row, setRow] = useState({ count: "10", first: "", step: "1" });
  useEffect(() => setCorners([]), [tool]);
  if (!tool) return undefined;

  const taken = namesInUse(base, shapes);
  const first = row.first.trim() || nextRowName(taken);
  const wanted = Math.min(Math.max(Math.floor(Number(row.count)), 0), MAX_IN_ROW);
  const bays = (tool === "row" ? rowOf(corners, wanted) : []).map((polygon, index) => ({
    name: countedOn(first, index * (Number(row.step) || 1)),
    polygon,
  }));
  const clash = bays.find(({ name }) => shapes.some((shape) => shape.name === name));
  const isFull = corners.length >= (tool === "row" ? 4 : MAX_CORNERS);
  const neighbours = shapes.map(({ polygon }) => polygon);
  const cornerAt = (at: Point, pixel: number) =>
    corners.findIndex((corner) => distance(corner, at) < GRAB_PX * pixel);

  function add(made: Shape[]) {
    const rest = tool === "area" ? shapes.filter(({ type }) => type !== "area") : shapes;
    draft.change([...rest, ...made]);
    draft.choose(made);
    setCorners([]);
  }

  function finish(polygon = corners) {
    if (tool === "row") {
      if (!bays.length || clash) return;
      add(newSlots(bays, base, shapes));
      setRow({ ...row, first: "" });
    } else if (tool && polygon.length >= 3) {
      const last = shapes.findLast(({ type }) => type === "slot")?.name ?? nextRowName(taken);
      const [name = ""] = freeNames(last, 1, taken);
      add(tool === "slot" ? newSlots([{ name, polygon }], base, shapes) : [zone(tool, polygon)]);
    }
  }

  const gestures: Gestures = {
    onHover: (pointing) => setHover(snapped(pointing, neighbours)),
    onTap(pointing) {
      const more = [...corners, snapped(pointing, neighbours)];
      const isZone = tool !== "row" && tool !== "slot";
      if (isZone && cornerAt(pointing.at, pointing.pixel) >= 0) finish();
      else if (tool === "slot" && more.length === 4) finish(more);
      else if (!isFull) setCorners(more);
    },
    onDrag({ at, pixel }) {
      const index = cornerAt(at, pixel);
      if (index < 0) return undefined;
      return { move: (to) => setCorners(corners.with(index, snapped(to, neighbours))) };
    },
    onKey({ key }) {
      if (!corners.length) return false;
      if (key === "Enter") finish();
      else if (key === "Escape") setCorners([]);
      else if (key === "Backspace" || key === "Delete") setCorners(corners.slice(0, -1));
      else return false;
      return true;
    },
  };

  const layer = (pixel: number) => (
    <>
      <path
        class="pending"
        d={
          bays.length
            ? pathOf(bays.map(({ polygon }) => polygon))
            : pathOf([hover && !isFull ? [...corners, hover] : corners], false)
        }
      />
      {bays.map(({ name, polygon }) => (
        <text key={name} x={centre(polygon)[0]} y={centre(polygon)[1]} font-size={11 * pixel}>
          {name}
        </text>
      ))}
      {[...corners, ...(hover && !isFull ? [hover] : [])].map(([x, y], index) => (
        <circle key={index} class="handle" cx={x} cy={y} r={4 * pixel} />
      ))}
    </>
  );

  const bound = (name: keyof typeof row) => ({
    value: row[name],
    onInput: (event: { currentTarget: { value: string } }) =>
      setRow({ ...row, [name]: event.currentTarget.value }),
  });
  const known = undrawn(base, shapes);
  const linked = bays.filter(({ name }) => known.has(name)).length;
  const panel = (
    <form
      class="card stack"
      onSubmit={(event) => {
        event.preventDefault();
        finish();
      }}
    >
      <p class="muted">{HELP[tool]}</p>
      {tool === "row" && (
        <div class="columns">
          <Field label="Slots">
            <input type="number" min={1} max={MAX_IN_ROW} {...bound("count")} />
          </Field>
          <Field label="First name">
            <input maxLength={36} placeholder={first} {...bound("first")} />
          </Field>
          <Field label="Step">
            <input type="number" min={-9} max={9} {...bound("step")} />
          </Field>
        </div>
      )}
      {clash && <p class="notice bad">This camera already has a slot {clash.name}.</p>}
      {tool === "row" && isFull && wanted > 0 && !bays.length && (
        <p class="notice bad">These corners do not enclose a row. Drag them, or start again.</p>
      )}
      {linked > 0 && (
        <p class="notice">{count(linked, "name")} here will link to slots that the lot has.</p>
      )}
      {corners.length > 0 && (
        <div class="row">
          <button
            type="submit"
            class="primary"
            disabled={tool === "row" ? !bays.length || !!clash : corners.length < 3}
          >
            {tool === "row" ? `Add ${count(wanted, "slot")}` : "Finish"}
          </button>
          <button type="button" onClick={() => setCorners([])}>
            Start again
          </button>
        </div>
      )}
    </form>
  );
  return { gestures, layer, panel };
}
