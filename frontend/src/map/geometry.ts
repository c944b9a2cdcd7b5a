import type { Polygon } from "../types";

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

/** Left, top, width and height. */
export function bounds(polygons: Polygon[], margin: number): [number, number, number, number] {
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
