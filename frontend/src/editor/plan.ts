import { bounds, centre, cornersOf } from "../map/geometry";
import type { Level, LotMap, Place, Point, Polygon } from "../types";
import { moved, type Shape, step, turned } from "./shapes";
import type { Loaded } from "./useDraft";

export const BAY: Point = [2.5, 5];
// A wedge that opens the way that the camera looks: up the page, until it is turned.
const WEDGE: Polygon = [
  [0, 0],
  [-2, -4],
  [2, -4],
];

const wedgeAt = ({ x, y, heading_deg }: Place) =>
  moved(turned(WEDGE, [0, 0], (heading_deg * Math.PI) / 180), [x, y]);

function placeOf([[x, y] = [0, 0], ...mouth]: Polygon): Place {
  const [right, down] = step([x, y], centre(mouth));
  return { x, y, heading_deg: (Math.atan2(right, -down) * 180) / Math.PI };
}

/** Slots and cameras that have no place yet wait in a line below the rest. */
export function planOf(map: LotMap, level: Level): Loaded<LotMap> {
  const slots = map.slots.filter((slot) => slot.level === level.key);
  const names = new Set(slots.map(({ id }) => id));
  const known = slots.flatMap(({ outline }) => (outline ? [outline] : []));
  let [left, top, , height] = known.length ? bounds(known, 0) : [0, 0, 0, 0];
  function waiting(width: number): Point {
    left += width;
    return [left - width, top + height + 3];
  }
  const shapes = slots.map(
    ({ key, id, outline }): Shape => ({
      ...{ uid: `slot ${key}`, type: "slot", key, name: id },
      polygon: outline ?? cornersOf([...waiting(BAY[0]), ...BAY]),
    }),
  );
  for (const { key, name, place, level: on, slots: seen } of map.viewpoints) {
    if (place ? on !== level.key : !seen.some(({ id }) => names.has(id))) continue;
    const [x, y] = place ? [0, 0] : waiting(8);
    const polygon = wedgeAt(place ?? { x: x + 4, y: y + 4, heading_deg: 0 });
    shapes.push({ uid: `camera ${key}`, type: "camera", key, name, polygon });
  }
  if (level.underlay) {
    const polygon = cornersOf(level.underlay.box);
    shapes.unshift({ uid: "picture", type: "picture", name: "", polygon });
  }
  return { base: map, shapes };
}

/** What a save sends: only what has moved. */
export function arrangementOf(base: LotMap, saved: Shape[], shapes: Shape[]) {
  const untouched = new Set(saved.map(({ polygon }) => polygon));
  const changed = (type: Shape["type"]) =>
    shapes.filter((shape) => shape.type === type && !untouched.has(shape.polygon));
  const before = new Map(base.slots.map(({ key, outline }) => [key, outline]));
  return {
    slots: changed("slot").map(({ key = 0, polygon }) => ({
      ...{ key, before: before.get(key) },
      outline: polygon.map((corner) => corner.map((metres) => Math.round(metres * 100) / 100)),
    })),
    cameras: changed("camera").map(({ key, polygon }) => ({ viewpoint: key, ...placeOf(polygon) })),
    underlay_box: changed("picture").map(({ polygon }) => bounds([polygon], 0))[0],
  };
}

/** The slots as even bays side by side, across the page, about the same middle. */
export function straightened(slots: Shape[]): Map<Shape, Polygon> {
  const [x, y] = centre(slots.map(({ polygon }) => centre(polygon)));
  const ordered = slots.toSorted((a, b) => a.name.localeCompare(b.name, [], { numeric: true }));
  const [from = 0, to = 0] = [ordered[0], ordered.at(-1)].map((s) => s && centre(s.polygon)[0]);
  const [width, length] = BAY;
  const left = x - (width * slots.length) / 2;
  return new Map(
    (from > to ? ordered.toReversed() : ordered).map((slot, i) => [
      slot,
      cornersOf([left + i * width, y - length / 2, width, length]),
    ]),
  );
}
