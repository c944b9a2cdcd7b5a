import { edges, size } from "../map/geometry";
import type { Point, Polygon } from "../types";

export interface Shape {
  /** Tells shapes apart within one draft. */
  uid: string;
  type: "slot" | "proposal" | "area" | "no_parking" | "mask" | "camera" | "picture";
  polygon: Polygon;
  name: string;
  /** Of its slot or viewpoint. A new slot has none. */
  key?: number;
  kind?: string;
  level?: number;
}

let made = 0;
export const newUid = () => `new ${++made}`;

export const moved = (polygon: Polygon, [dx, dy]: Point): Polygon =>
  polygon.map(([x, y]) => [x + dx, y + dy]);

export const step = (from: Point, to: Point): Point => [to[0] - from[0], to[1] - from[1]];

/** Clockwise on the screen. */
export function turned(polygon: Polygon, [cx, cy]: Point, radians: number): Polygon {
  const [cos, sin] = [Math.cos(radians), Math.sin(radians)];
  return moved(polygon, [-cx, -cy]).map(([x, y]) => [
    cx + x * cos - y * sin,
    cy + x * sin + y * cos,
  ]);
}

export function contains(polygon: Polygon, [x, y]: Point): boolean {
  const crossed = edges(polygon).filter(
    ([[ax, ay], [bx, by]]) => ay > y !== by > y && x < ax + ((y - ay) * (bx - ax)) / (by - ay),
  );
  return crossed.length % 2 === 1;
}

/** The smallest shape there, so that a zone never covers the slots within it. */
export function shapeAt(shapes: Shape[], at: Point): Shape | undefined {
  const there = shapes.filter(({ polygon }) => contains(polygon, at));
  return there.sort((a, b) => size(a.polygon) - size(b.polygon))[0];
}

export function reshaped(
  shapes: Shape[],
  chosen: ReadonlySet<string>,
  change: (polygon: Polygon) => Polygon,
): Shape[] {
  return shapes.map((s) => (chosen.has(s.uid) ? { ...s, polygon: change(s.polygon) } : s));
}

export const isBay = ({ type }: Shape) => type === "slot" || type === "proposal";
