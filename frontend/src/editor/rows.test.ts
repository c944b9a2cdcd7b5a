import { expect, test } from "vitest";
import type { Point } from "../types";
import { countedOn, freeNames, nextRowName, rowOf } from "./rows";

/** The ground as a tilted camera shows it. */
const seen = (x: number, y: number): Point => {
  const depth = 20 + 0.6 * x + 0.8 * y;
  return [(900 * (x - 0.3 * y)) / depth, (500 * (10 - y)) / depth];
};

test.each([0, 3])("a row's bays are equal on the ground, slanted by %d m", (slant) => {
  const [a, b, c, d] = [seen(0, 0), seen(25, 0), seen(25 + slant, 5), seen(slant, 5)];
  const bays = rowOf([a, b, c, d], 10);
  const truth = bays.flatMap((_, i) => {
    const [x, next] = [i * 2.5, (i + 1) * 2.5];
    return [seen(x, 0), seen(next, 0), seen(next + slant, 5), seen(x + slant, 5)].flat();
  });
  expect(bays).toHaveLength(10);
  expect(bays.flat(2)).toEqual(truth.map((value) => expect.closeTo(value, 6)));
  expect(rowOf([a, b, d, c], 10)).toEqual(bays);
});

test("corners that enclose no row give no bays", () => {
  expect(rowOf([seen(0, 0), seen(9, 0), seen(2, 1), seen(0, 9)], 4)).toEqual([]);
  expect(rowOf([seen(0, 0), seen(0, 0), seen(9, 5), seen(0, 5)], 4)).toEqual([]);
});

test("names count on", () => {
  const names = [
    countedOn("B09", 2),
    countedOn("2-9a", 1),
    countedOn("10", -1),
    countedOn("EV", 1),
  ];
  expect(names).toEqual(["B11", "2-10a", "9", "EV2"]);
  expect(freeNames("A1", 2, new Set(["A1", "A3"]))).toEqual(["A2", "A4"]);
  expect(nextRowName(new Set([..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"].map((l) => `${l}7`)))).toBe("AA1");
});
