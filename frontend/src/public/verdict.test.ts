import { expect, test } from "vitest";
import type { Availability, PublicLot } from "./types";
import { hoursLines, verdictOf } from "./verdict";

function headline(counts: Partial<Availability>, capacity: number | null = null, isCurrent = true) {
  const none = { total: 10, free: 0, occupied: 0, unknown: 0, closed: 0, is_open: true };
  const lot = { capacity, opens_at: null, availability: { ...none, ...counts } } as PublicLot;
  return verdictOf(lot, isCurrent).headline;
}

test("a lot is full only when every space is accounted for", () => {
  expect(headline({ occupied: 10 })).toBe("Full");
  expect(headline({ occupied: 9, unknown: 1 })).toBe("None seen");
  expect(headline({ occupied: 10 }, 12)).toBe("None seen");
  expect(headline({ unknown: 10 })).toBe("No data");
});

test("a count is a lower bound while spaces are unseen, and is not shown when old or shut", () => {
  expect(headline({ free: 4, occupied: 6 })).toBe("4");
  expect(headline({ free: 4, occupied: 6 }, 12)).toBe("4+");
  expect(headline({ free: 4, occupied: 6 }, null, false)).toBe("No data");
  expect(headline({ closed: 10, is_open: false })).toBe("Closed");
});

test("opening hours name runs of days", () => {
  const times = { start: "07:00", end: "22:00" };
  const schedule = [
    [0, 1, 2, 3, 4],
    [5, 6],
  ].map((days) => ({ days, ...times }));
  expect(hoursLines(schedule)).toEqual(["Mon–Fri 07:00–22:00", "Sat, Sun 07:00–22:00"]);
});
