import { expect, test } from "vitest";
import { advance, tally } from "./stream";

const start = advance(null, {
  type: "snapshot",
  seq: 4,
  slots: [
    { id: "A1", state: "free" },
    { id: "__proto__", state: "free" },
  ],
});

test("an update changes only its own slots", () => {
  const next = advance(start, { type: "update", seq: 5, slots: [{ id: "A1", state: "occupied" }] });
  expect([...(next?.states ?? [])]).toEqual([
    ["A1", "occupied"],
    ["__proto__", "free"],
  ]);
});

test.each([4, 6])("update %i after message 4 asks for a snapshot", (seq) => {
  expect(advance(start, { type: "update", seq, slots: [] })).toBeNull();
});

test("a snapshot drops slots that are gone", () => {
  expect(advance(start, { type: "snapshot", seq: 1, slots: [] })?.states.size).toBe(0);
});

test("the states sum to the total", () => {
  expect(tally(["free", "closed", "free"])).toEqual({
    total: 3,
    free: 2,
    occupied: 0,
    unknown: 0,
    closed: 1,
  });
});
