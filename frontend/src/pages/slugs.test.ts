import { expect, test } from "vitest";
import { slugFor } from "./slugs";

test("any name gives a slug that is free", () => {
  expect(slugFor("Praça São José, P2", [])).toBe("praca-sao-jose-p2");
  expect(slugFor("North", ["north", "north-2"])).toBe("north-3");
  expect(slugFor("Парковка", ["lot"])).toBe("lot-2");
});
