import { distance, edges } from "../map/geometry";
import type { Point, Polygon } from "../types";
import type { Pointing } from "./Stage";

const SNAP_PX = 8;

export function nearest<T>(items: T[], away: (item: T) => number, within: number): T | undefined {
  let best: T | undefined;
  for (const item of items) {
    const apart = away(item);
    if (apart < within) [best, within] = [item, apart];
  }
  return best;
}

export function nearestOnEdge(at: Point, [[ax, ay], [bx, by]]: [Point, Point]): Point {
  const [dx, dy] = [bx - ax, by - ay];
  const along = ((at[0] - ax) * dx + (at[1] - ay) * dy) / (dx * dx + dy * dy || 1);
  const share = Math.min(Math.max(along, 0), 1);
  return [ax + share * dx, ay + share * dy];
}

/** The nearest corner within reach, or else the nearest edge. Alt turns it off. */
export function snapped({ at, pixel, event }: Pointing, polygons: Polygon[]): Point {
  if (event.altKey) return at;
  const near = (spots: Point[]) => nearest(spots, (spot) => distance(spot, at), SNAP_PX * pixel);
  const onEdges = () => polygons.flatMap(edges).map((edge) => nearestOnEdge(at, edge));
  return near(polygons.flat()) ?? near(onEdges()) ?? at;
}

/** The further step that lands one of the moving corners on a neighbour's. */
export function snapStep(moving: Point[], fixed: Point[], { pixel, event }: Pointing): Point {
  let [step, within]: [Point, number] = [[0, 0], event.altKey ? 0 : SNAP_PX * pixel];
  for (const corner of moving) {
    const target = nearest(fixed, (spot) => distance(spot, corner), within);
    if (!target) continue;
    [step, within] = [[target[0] - corner[0], target[1] - corner[1]], distance(target, corner)];
  }
  return step;
}
