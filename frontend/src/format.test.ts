import { expect, test } from "vitest";
import { duration, percent, readable } from "./format";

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

test("a refusal names fields in words", () => {
  const fields = { "config.url": "No host.", interval_s: "Too short." };
  const detail = "config.url: No host. interval_s: Too short.";
  expect(readable({ detail, fields })).toBe("Address: No host. Interval: Too short.");
  const twice = { detail: "password: Short. password: Common.", fields: { password: "Short." } };
  expect(readable(twice)).toBe("Password: Short. Common.");
  expect(readable({ detail: "camera_height_m: Too low" })).toBe("Camera height: Too low");
  expect(readable({ detail: "my_lot.csv: Too long" })).toBe("my_lot.csv: Too long");
  expect(readable({ detail: "no such lot" })).toBe("No such lot");
  expect(readable({ detail: "a.jpg is empty" })).toBe("a.jpg is empty");
});
