import { expect, test } from "vitest";
import { cornersOf } from "../map/geometry";
import type { LotMap } from "../types";
import { unjudgedSlots, vehiclesOn } from "./merging";
import type { Survey } from "./types";

const named = (...ids: string[]) => ids.map((id) => ({ id }));

test("a slot is judged if any camera judges it", () => {
  const map = {
    slots: named("A1", "A2", "A3", "constructor"),
    viewpoints: [
      { key: 1, slots: named("A1", "A2", "constructor") },
      { key: 2, slots: named("A1") },
    ],
  } as LotMap;
  const surveys = [
    { viewpoint: 2, unjudged: {} },
    { viewpoint: 1, unjudged: { A1: "small", A2: "hidden" } },
  ] as Survey[];
  expect([...unjudgedSlots(map, surveys)]).toEqual([
    ["A2", "hidden from the camera"],
    ["A3", "no recent frame was checked"],
  ]);
});

test("a vehicle seen twice is drawn once, with its alert", () => {
  const at = (x: number, alert: number | null = null, level = 1) => ({
    ...{ level, alert, judged: true },
    outline: cornersOf([x, 0, 1.8, 4.4]),
  });
  const surveys = [{ vehicles: [at(0), at(2.5)] }, { vehicles: [at(0.4, 7), at(9, 8, 2)] }];
  expect(vehiclesOn(1, surveys as Survey[]).map(({ alert }) => alert)).toEqual([7, null]);
});
