import { expect, test } from "vitest";
import type { MapSlot } from "../types";
import { cornersOf } from "./geometry";
import { rowOf } from "./rows";

const bay = (id: string, column: number, row: number, level = 1): MapSlot => ({
  key: 0,
  id,
  kind: "standard",
  level,
  outline: cornersOf([column * 2.5, row * 5, 2.5, 5]),
});
const rowOfFirst = (...slots: [MapSlot, ...MapSlot[]]) =>
  rowOf(slots[0], slots)
    .map(({ id }) => id)
    .sort();

test("a row is the slots named alike on one level", () => {
  const others = [bay("A10", 9, 0), bay("AB1", 1, 0), bay("A3", 2, 0, 2)];
  expect(rowOfFirst(bay("A1", 0, 0), ...others)).toEqual(["A1", "A10"]);
});

test.each(["", "slot-"])("names such as '%s7' leave it to the plan, up to an aisle", (prefix) => {
  const at = (number: number, column: number, row: number) =>
    bay(`${prefix}${number}`, column, row);
  const found = rowOfFirst(at(2, 1, 0), at(1, 0, 0), at(3, 2, 0), at(4, 6, 0), at(5, 1, 1));
  expect(found).toEqual([1, 2, 3].map((number) => `${prefix}${number}`));
});

test("one crooked neighbour does not lead the row astray", () => {
  const rest = [2, 3, 4, 5, 6, 7, 8, 9].map((column) => bay(`${column}`, column, 0));
  expect(rowOfFirst(bay("0", 0, 0), bay("1", 1, 0.06), ...rest)).toHaveLength(10);
});
