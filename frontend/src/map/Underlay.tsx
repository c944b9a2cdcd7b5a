import type { Level, Polygon } from "../types";
import { type Box, bounds, cornersOf } from "./geometry";

const EMPTY_PLAN: Box = [0, 0, 40, 30];

export function planBounds(polygons: Polygon[], { underlay }: Level, margin = 1.2): Box {
  const all = underlay ? [...polygons, cornersOf(underlay.box)] : polygons;
  return all.length ? bounds(all, margin) : EMPTY_PLAN;
}

export function Underlay({ api, level, box }: { api: string; level: Level; box?: Box }) {
  if (!level.underlay) return null;
  const [x, y, width, height] = box ?? level.underlay.box;
  const href = `${api}/levels/${level.key}/underlay/?version=${level.underlay.version}`;
  return <image class="underlay" {...{ href, x, y, width, height }} preserveAspectRatio="none" />;
}
