import { expect, test } from "vitest";
import { duration, percent } from "./format";

test("a share short of the whole never reads as 100%", () => {
  expect(percent(0.9999)).toBe("99.9%");
  expect(percent(1)).toBe("100.0%");
  expect(percent(0.58, 0)).toBe("58%");
});

test("durations take the unit that reads best", () => {
  expect([-5, 4e3, 6e5, 7.2e6, 2.6e8].map(duration)).toEqual([
    "0 s",
    "4 s",
    "10 min",
    "2 h",
    "3 days",
  ]);
});
