import { useState } from "preact/hooks";
import { bounds, centre, distance, edges } from "../map/geometry";
import type { Point, Polygon } from "../types";
import { ARROWS, type Drag, type Gestures, type Pointing } from "./Stage";
import { contains, isBay, moved, reshaped, type Shape, shapeAt, step, turned } from "./shapes";
import { nearest, snapped, snapStep } from "./snapping";
import type { Draft } from "./useDraft";

const GRAB_PX = 11;
const KNOB_PX = 26;
const MAX_WITH_HANDLES = 60;
const DEGREE = Math.PI / 180;

export interface Handle {
  at: Point;
  role: "corner" | "middle" | "turn";
  index: number;
}

interface Options {
  /** A plain drag selects with a box, as one with Shift always does. */
  isBoxing: boolean;
  canTurn?: boolean;
  canPick?: (shape: Shape) => boolean;
}

/** Selecting, moving, turning and reshaping, by pointer and by keyboard. */
export function useSelecting(draft: Draft, { isBoxing, canTurn, canPick = () => true }: Options) {
  const { shapes, chosen, selected } = draft;
  const [box, setBox] = useState<Polygon>();
  const pickable = shapes.filter(canPick);
  const only = selected.length === 1 ? selected[0] : undefined;
  const polygons = selected.map(({ polygon }) => polygon);
  const others = () => shapes.flatMap((s) => (chosen.has(s.uid) ? [] : [s.polygon]));
  const reshape = (change: (polygon: Polygon) => Polygon, gesture?: unknown) =>
    draft.change(reshaped(shapes, chosen, change), gesture);

  function handles(pixel: number): Handle[] {
    const flexible = selected.filter(({ type }) => type !== "camera" && type !== "picture");
    const all = (flexible.length > MAX_WITH_HANDLES ? [] : flexible).flatMap(({ polygon }) =>
      polygon.map((at, index): Handle => ({ at, role: "corner", index })),
    );
    for (const [index, edge] of edges(only && all.length ? only.polygon : []).entries()) {
      if (only && !isBay(only) && distance(...edge) > 4 * GRAB_PX * pixel)
        all.push({ at: centre(edge), role: "middle", index: index + 1 });
    }
    if (canTurn && selected.length) {
      const [left, top, width] = bounds(polygons, 0);
      all.push({ at: [left + width / 2, top - KNOB_PX * pixel], role: "turn", index: 0 });
    }
    return all;
  }

  function handleAt({ at, pixel }: Pointing): Handle | undefined {
    // On a small shape, its middle must still move the whole.
    const toMiddle = Math.min(...polygons.map((polygon) => distance(centre(polygon), at)));
    return nearest(handles(pixel), (h) => distance(h.at, at), Math.min(GRAB_PX * pixel, toMiddle));
  }

  function dragHandle(handle: Handle, start: Pointing): Drag {
    const [fixed, pivot] = [others(), centre(polygons.flat())];
    const bearing = (at: Point) => Math.atan2(at[1] - pivot[1], at[0] - pivot[0]);
    if (handle.role !== "turn") draft.setCorner(only && handle.index);
    return {
      move(to) {
        const spot = snapped(to, fixed);
        const notch = (to.event.shiftKey ? 15 : 0.25) * DEGREE;
        const angle = Math.round((bearing(to.at) - bearing(start.at)) / notch) * notch;
        const changes = {
          turn: (polygon: Polygon) => turned(polygon, pivot, angle),
          middle: (polygon: Polygon) => polygon.toSpliced(handle.index, 0, spot),
          // Selected neighbours that share the corner keep sharing it.
          corner: (polygon: Polygon) =>
            polygon.map((at) => (distance(at, handle.at) < start.pixel ? spot : at)),
        };
        reshape(changes[handle.role], start);
      },
    };
  }

  function dragSelection(start: Pointing): Drag {
    const fixed = others().flat();
    const leading = shapeAt(selected, start.at)?.polygon ?? [];
    return {
      move(to) {
        const by = step(start.at, to.at);
        const snap = snapStep(moved(leading, by), fixed, to);
        reshape((polygon) => moved(polygon, [by[0] + snap[0], by[1] + snap[1]]), start);
      },
    };
  }

  function dragBox({ at: [left, top], event }: Pointing): Drag {
    return {
      move({ at: [right, bottom] }) {
        const corners: Polygon = [
          [left, top],
          [right, top],
          [right, bottom],
          [left, bottom],
        ];
        setBox(corners);
        // A zone's middle may lie among the slots, so it must be enclosed whole.
        const within = (shape: Shape) =>
          (isBay(shape) ? [centre(shape.polygon)] : shape.polygon).every((at) =>
            contains(corners, at),
          );
        draft.choose([...(event.shiftKey ? selected : []), ...pickable.filter(within)]);
      },
      end: () => setBox(undefined),
    };
  }

  function nudge([x, y]: Point, by: number) {
    const { corner } = draft;
    const shift = (at: Point, index: number): Point =>
      corner === undefined || corner === index ? [at[0] + x * by, at[1] + y * by] : at;
    reshape((polygon) => polygon.map(shift), chosen);
  }

  const gestures: Required<Omit<Gestures, "onHover">> = {
    onDrag(start) {
      const handle = handleAt(start);
      if (handle) return dragHandle(handle, start);
      if (start.event.shiftKey) return dragBox(start);
      if (shapeAt(selected, start.at)) return dragSelection(start);
      return isBoxing ? dragBox(start) : undefined;
    },
    onTap(pointing) {
      const { shiftKey, ctrlKey, metaKey } = pointing.event;
      const [handle, shape] = [handleAt(pointing), shapeAt(pickable, pointing.at)];
      if (shiftKey || ctrlKey || metaKey) {
        const rest = selected.filter((each) => each !== shape);
        draft.choose(shape && !chosen.has(shape.uid) ? [...rest, shape] : rest);
      } else if (only && handle?.role === "corner") draft.setCorner(handle.index);
      else draft.choose(shape ? [shape] : []);
    },
    onKey({ key, shiftKey, ctrlKey, metaKey }, pixel) {
      const [arrow, far] = [ARROWS[key], shiftKey ? 10 : 1];
      const onward = { ".": 1, ",": -1 }[key];
      const turn = canTurn && { "]": 1, "[": -1, "}": 15, "{": -15 }[key];
      if (ctrlKey || metaKey) {
        if (key !== "a") return false;
        draft.choose(pickable);
      } else if (onward) {
        const now = selected[0] ? pickable.indexOf(selected[0]) : Math.min(-onward, 0);
        const next = pickable.at((now + onward) % pickable.length);
        draft.choose(next ? [next] : []);
      } else if (!selected.length) return false;
      else if (arrow) nudge(arrow, pixel * far);
      else if (turn) reshape((p) => turned(p, centre(polygons.flat()), turn * DEGREE), chosen);
      else if (key === "c" && only && only.type !== "camera" && only.type !== "picture") {
        const next = (draft.corner ?? -1) + 1;
        draft.setCorner(next < only.polygon.length ? next : undefined);
      } else if (key === "Escape") draft.choose([]);
      else return false;
      return true;
    },
  };
  return { gestures, handles, box };
}

export type Selecting = ReturnType<typeof useSelecting>;
