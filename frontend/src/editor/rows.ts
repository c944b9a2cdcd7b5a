import type { Point, Polygon } from "../types";

type Quad = [Point, Point, Point, Point];

function isConvex(quad: Quad): boolean {
  const turns = quad.map(([ax, ay], i) => {
    const [[bx, by], [cx, cy]] = [quad[(i + 1) % 4], quad[(i + 2) % 4]] as [Point, Point];
    return Math.sign((bx - ax) * (cy - by) - (by - ay) * (cx - bx));
  });
  return turns.every((turn) => turn && turn === turns[0]);
}

/** The projective map that takes the unit square's corners to the quad's. */
function perspective([[x0, y0], [x1, y1], [x2, y2], [x3, y3]]: Quad) {
  const [sx, sy] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
  const determinant = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
  const g = (sx * (y3 - y2) - (x3 - x2) * sy) / determinant;
  const h = ((x1 - x2) * sy - sx * (y1 - y2)) / determinant;
  return (u: number, v: number): Point => {
    const depth = g * u + h * v + 1;
    const along = (p0: number, p1: number, p3: number) =>
      (p0 + (p1 * (1 + g) - p0) * u + (p3 * (1 + h) - p0) * v) / depth;
    return [along(x0, x1, x3), along(y0, y1, y3)];
  };
}

/**
 * Bays of equal width on the ground, from the first corner towards the second. The other two
 * corners may come in either order. Corners that enclose no convex shape give none.
 */
export function rowOf(corners: Polygon, count: number): Polygon[] {
  const [a, b, c, d] = corners as Quad;
  const orders: Quad[] = [
    [a, b, c, d],
    [a, b, d, c],
  ];
  const quad = corners.length === 4 && orders.find(isConvex);
  if (!quad) return [];
  const at = perspective(quad);
  return Array.from({ length: count }, (_, i) => {
    const [near, far] = [i / count, (i + 1) / count];
    return [at(near, 0), at(far, 0), at(far, 1), at(near, 1)];
  });
}

/** The name with its last number moved on, keeping leading zeros: B09 and 2 give B11. */
export function countedOn(name: string, by: number): string {
  const [, before, digits, after] = name.match(/^(.*?)(\d{1,9})(\D*)$/) ?? [];
  if (digits === undefined) return by ? `${name}${by + 1}` : name;
  const width = digits.startsWith("0") ? digits.length : 0;
  return `${before}${`${Number(digits) + by}`.padStart(width, "0")}${after}`;
}

/** Names from `first` onwards that are not taken. */
export function freeNames(first: string, count: number, taken: ReadonlySet<string>): string[] {
  const names: string[] = [];
  for (let by = 0; names.length < count; by++) {
    const name = countedOn(first, by);
    if (!taken.has(name)) names.push(name);
  }
  return names;
}

/** A1, or the same with the first letters that no slot uses yet: B1, … Z1, AA1. */
export function nextRowName(taken: ReadonlySet<string>): string {
  const used = new Set([...taken].map((name) => name.match(/^[A-Z]+/)?.[0]));
  const letters = (n: number): string =>
    (n < 26 ? "" : letters(Math.floor(n / 26) - 1)) + String.fromCharCode(65 + (n % 26));
  let row = 0;
  while (used.has(letters(row))) row++;
  return `${letters(row)}1`;
}
