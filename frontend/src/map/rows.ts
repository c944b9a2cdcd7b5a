import type { MapSlot, Point } from "../types";
import { centre, distance, size } from "./geometry";

// In slot sizes: how far a slot may lie beside the row's line, and from its neighbour.
const OFF_LINE = 0.5;
const GAP = 1.5;

const prefixOf = ({ id }: MapSlot) => id.match(/^(.*\D)\d+$/)?.[1];

/** The slots of its level that are named alike, as A1 to A9, or else those in line with it. */
export function rowOf(slot: MapSlot, slots: MapSlot[]): MapSlot[] {
  const onLevel = slots.filter(({ level }) => level === slot.level);
  const prefix = prefixOf(slot);
  const alike = onLevel.filter((each) => prefix && prefixOf(each) === prefix);
  // A prefix that every slot has, as in "slot-7", names no row.
  return alike.length > 1 && alike.length < onLevel.length ? alike : inLine(slot, onLevel);
}

function inLine(slot: MapSlot, slots: MapSlot[]): MapSlot[] {
  if (!slot.outline) return [slot];
  const [origin, unit] = [centre(slot.outline), size(slot.outline)];
  const placed = slots.flatMap((each) =>
    each.outline ? [{ each, at: centre(each.outline) }] : [],
  );
  placed.sort((a, b) => distance(a.at, origin) - distance(b.at, origin));
  let towards = placed[1]?.at ?? origin;
  if (!distance(towards, origin)) return [slot];
  const isOnLine = ([x, y]: Point) => {
    const [dx, dy] = [towards[0] - origin[0], towards[1] - origin[1]];
    const aside = Math.abs((x - origin[0]) * dy - (y - origin[1]) * dx) / Math.hypot(dx, dy);
    return aside < OFF_LINE * unit;
  };
  const row = placed.slice(0, 1);
  for (const next of placed.slice(1)) {
    if (isOnLine(next.at) && row.some(({ at }) => distance(at, next.at) < GAP * unit)) {
      row.push(next);
      // The furthest gives the truest direction, where outlines are loose.
      towards = next.at;
    }
  }
  return row.map(({ each }) => each);
}
