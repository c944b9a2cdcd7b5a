import { centre, scaled } from "../map/geometry";
import type { Polygon } from "../types";
import { countedOn, freeNames, nextRowName } from "./rows";
import { contains, newUid, type Shape, shapeAt } from "./shapes";
import type { Loaded } from "./useDraft";

export const ZONES = { area: "Lot area", no_parking: "No parking", mask: "Privacy mask" };
export type Zone = keyof typeof ZONES;

interface DrawnSlot {
  key?: number;
  id: string;
  kind?: string;
  level?: number;
  polygon: Polygon | null;
}

export interface Drawing {
  slots: DrawnSlot[];
  area: Polygon | null;
  no_parking: Polygon[];
  masks: Polygon[];
}

/** The editor works in the frame's pixels, and the server in fractions of it. */
export interface Base extends Drawing {
  width: number;
  height: number;
}

// An outline that was not touched goes back exactly as it came.
const fractions = new WeakMap<Polygon, Polygon>();

export function inPixels(polygon: Polygon, { width, height }: Base): Polygon {
  const pixels = scaled(polygon, width, height);
  fractions.set(pixels, polygon);
  return pixels;
}

export function inFractions(polygon: Polygon, { width, height }: Base): Polygon {
  const rounded = (value: number) => Math.round(value * 1e6) / 1e6;
  return (
    fractions.get(polygon) ?? polygon.map(([x, y]) => [rounded(x / width), rounded(y / height)])
  );
}

export const zone = (type: Zone, polygon: Polygon, uid = newUid()): Shape => ({
  ...{ uid, type, polygon },
  name: type === "area" ? "" : ZONES[type],
});

export function loadedFrom(base: Base): Loaded<Base> {
  const zones = (type: Zone, polygons: Polygon[]) =>
    polygons.map((polygon) => zone(type, inPixels(polygon, base), `${type} ${polygon}`));
  const slots = base.slots.flatMap(({ id, polygon, ...slot }): Shape[] =>
    polygon
      ? [
          {
            ...slot,
            uid: `slot ${slot.key}`,
            type: "slot",
            name: id,
            polygon: inPixels(polygon, base),
          },
        ]
      : [],
  );
  const shapes = [
    ...zones("area", base.area ? [base.area] : []),
    ...zones("no_parking", base.no_parking),
    ...zones("mask", base.masks),
    ...slots,
  ];
  return { base, shapes };
}

/** What a save sends: the slots that changed, before and after, and all zones. */
export function editOf(base: Base, shapes: Shape[]): { base: Drawing; draft: Drawing } {
  const ofType = (type: Shape["type"]) => shapes.filter((shape) => shape.type === type);
  const outlines = (type: Zone) => ofType(type).map(({ polygon }) => inFractions(polygon, base));
  const drawn = ofType("slot").map(
    ({ key, name, kind, level, polygon }): DrawnSlot => ({
      ...{ key, id: name, kind, level },
      polygon: inFractions(polygon, base),
    }),
  );
  const byKey = new Map(drawn.map((slot) => [slot.key, slot]));
  const after = (slot: DrawnSlot) => byKey.get(slot.key) ?? { ...slot, polygon: null };
  const fields = ["id", "kind", "level", "polygon"] as const;
  const changed = base.slots.filter((slot) => fields.some((f) => slot[f] !== after(slot)[f]));
  return {
    base: { slots: changed, area: base.area, no_parking: base.no_parking, masks: base.masks },
    draft: {
      slots: [...changed.map(after), ...drawn.filter(({ key }) => key === undefined)],
      area: outlines("area")[0] ?? null,
      no_parking: outlines("no_parking"),
      masks: outlines("mask"),
    },
  };
}

export const namesInUse = (base: Base, shapes: Shape[]) =>
  new Set([...base.slots.map(({ id }) => id), ...shapes.map(({ name }) => name)]);

/** The lot's slots that have no outline in the draft, by name. */
export function undrawn(base: Base, shapes: Shape[]): Map<string, DrawnSlot> {
  const drawn = new Set(shapes.map(({ key }) => key));
  return new Map(base.slots.filter(({ key }) => !drawn.has(key)).map((slot) => [slot.id, slot]));
}

/** New outlines as slots. One named as a slot of the lot is that slot, seen from here too. */
export function newSlots(
  outlines: { name: string; polygon: Polygon }[],
  base: Base,
  beside: Shape[],
): Shape[] {
  const known = undrawn(base, beside);
  const nearby = beside.findLast(({ type }) => type === "slot")?.level;
  return outlines.map(({ name, polygon }) => {
    const { key, kind = "standard", level = nearby } = known.get(name) ?? {};
    known.delete(name);
    return { uid: newUid(), type: "slot", name, polygon, key, kind, level };
  });
}

/** Found rows as named proposals, less those where a slot is already drawn. */
export function proposed(rows: Polygon[][], base: Base, shapes: Shape[]): Shape[] {
  const taken = namesInUse(base, shapes);
  const slots = shapes.filter(({ type }) => type === "slot");
  const isNew = (polygon: Polygon) => !shapeAt(slots, centre(polygon));
  return rows.flatMap((row) => {
    const first = nextRowName(taken);
    const outlines = row.map((polygon) => inPixels(polygon, base)).filter(isNew);
    if (outlines.length) taken.add(first);
    return outlines.map(
      (polygon, i): Shape => ({
        uid: newUid(),
        type: "proposal",
        name: countedOn(first, i),
        polygon,
      }),
    );
  });
}

export function accepted(proposals: Shape[], base: Base, shapes: Shape[]): Shape[] {
  const rest = shapes.filter((shape) => !proposals.includes(shape));
  return [...rest, ...newSlots(proposals, base, rest)];
}

export interface FoundLayout {
  format: string;
  slots: { id: string; polygon: Polygon }[];
  area: Polygon | null;
  no_parking: Polygon[];
  notes: string[];
}

/** A file's slots in place of the drawn ones. A slot found again by name or place stays itself. */
export function imported(found: FoundLayout, base: Base, shapes: Shape[]): Shape[] {
  const given = new Set(found.slots.map(({ id }) => id));
  const taken = new Set([...namesInUse(base, shapes), ...given]);
  const spare = freeNames(nextRowName(taken), found.slots.length, taken);
  const drawn = new Map(shapes.flatMap((s) => (s.type === "slot" ? [[s.name, s] as const] : [])));
  const unclaimed = new Set([...drawn.values()].filter(({ name }) => !given.has(name)));
  const [kept, added]: [Shape[], { name: string; polygon: Polygon }[]] = [[], []];
  for (const slot of found.slots) {
    const polygon = inPixels(slot.polygon, base);
    const middle = centre(polygon);
    const same = slot.id
      ? drawn.get(slot.id)
      : [...unclaimed].find((shape) => contains(shape.polygon, middle));
    if (same) {
      unclaimed.delete(same);
      kept.push({ ...same, polygon });
    } else added.push({ name: slot.id || (spare.shift() ?? ""), polygon });
  }
  const zones = [
    ...(found.area ? [zone("area", inPixels(found.area, base))] : []),
    ...found.no_parking.map((polygon) => zone("no_parking", inPixels(polygon, base))),
  ];
  const replaced = new Set(["slot", ...zones.map(({ type }) => type)]);
  const rest = shapes.filter(({ type }) => !replaced.has(type));
  return [...rest, ...zones, ...kept, ...newSlots(added, base, kept)];
}
