import { expect, test } from "vitest";
import { dayIn, daysAfter, firstSeen, statesAt, ticksAmong } from "./days";
import type { ReplayedDay } from "./types";

test("days are the lot's own", () => {
  const at = Date.parse("2026-03-01T18:20Z");
  expect(dayIn("Asia/Kathmandu", at)).toBe("2026-03-02");
  expect(dayIn("Asia/Kolkata", at)).toBe("2026-03-01");
  expect(daysAfter("2026-03-30", -30)).toBe("2026-02-28");
});

test("replay shows the slots that existed at that second", () => {
  const day: ReplayedDay = {
    earliest: null,
    start: "",
    end: "",
    states: { 1: "free" },
    changes: [
      [10, 2, "occupied"],
      [20, 1, "absent"],
    ],
  };
  expect([...statesAt(day, 9)]).toEqual([[1, "free"]]);
  expect(statesAt(day, 10).size).toBe(2);
  expect([...statesAt(day, 20)]).toEqual([[2, "occupied"]]);
  expect([firstSeen(day), firstSeen({ ...day, states: { 1: "unknown" } })]).toEqual([0, 10]);
});

test("a long period has its ticks on the first of the month", () => {
  const days = Array.from({ length: 365 }, (_, n) => `${daysAfter("2026-01-05", n)}T00:00:00Z`);
  expect(ticksAmong(days, 4).map((day) => day.slice(5, 10))).toEqual([
    "02-01",
    "05-01",
    "08-01",
    "11-01",
  ]);
  expect(ticksAmong(days.slice(0, 2), 10)).toHaveLength(2);
});
