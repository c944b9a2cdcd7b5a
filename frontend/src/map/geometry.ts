import type { Point, Polygon } from "../types";

/** Left, top, width and height. */
export type Box = [number, number, number, number];

export function centre(polygon: Polygon): [number, number] {
  const sum = (axis: 0 | 1) => polygon.reduce((total, corner) => total + corner[axis], 0);
  return [sum(0) / polygon.length, sum(1) / polygon.length];
}

/** The side of a square with the polygon's area. */
export function size(polygon: Polygon): number {
  const twice = polygon.reduce((total, [x, y], i) => {
    const [nextX, nextY] = polygon[(i + 1) % polygon.length] ?? [x, y];
    return total + x * nextY - y * nextX;
  }, 0);
  return Math.sqrt(Math.abs(twice) / 2);
}

export function bounds(polygons: Polygon[], margin: number): Box {
  const corners = polygons.flat();
  const extreme = (pick: typeof Math.min, axis: 0 | 1) =>
    corners.map((corner) => corner[axis]).reduce((a, b) => pick(a, b));
  const [left, top] = [extreme(Math.min, 0) - margin, extreme(Math.min, 1) - margin];
  return [left, top, extreme(Math.max, 0) + margin - left, extreme(Math.max, 1) + margin - top];
}

export function shrunk(polygon: Polygon, factor: number): Polygon {
  const [cx, cy] = centre(polygon);
  return polygon.map(([x, y]) => [cx + (x - cx) * factor, cy + (y - cy) * factor]);
}

export const distance = (a: Point, b: Point) => Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2);

export const scaled = (polygon: Polygon, across: number, down: number): Polygon =>
  polygon.map(([x, y]) => [x * across, y * down]);

export const edges = (polygon: Polygon) =>
  polygon.map((corner, i): [Point, Point] => [corner, polygon[(i + 1) % polygon.length] ?? corner]);

export const cornersOf = ([left, top, width, height]: Box): Polygon => [
  [left, top],
  [left + width, top],
  [left + width, top + height],
  [left, top + height],
];

const short = (value: number) => Math.round(value * 100) / 100;

/** Many shapes as one SVG path, which a browser draws far faster than as many elements. */
export function pathOf(polygons: Polygon[], isClosed = true): string {
  let path = "";
  for (const polygon of polygons) {
    for (const [index, [x, y]] of polygon.entries())
      path += `${index ? "L" : "M"}${short(x)} ${short(y)}`;
    if (isClosed && polygon.length) path += "Z";
  }
  return path;
}
