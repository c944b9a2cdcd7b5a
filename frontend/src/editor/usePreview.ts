import { useEffect, useRef, useState } from "preact/hooks";
import { call } from "../api";
import type { Polygon } from "../types";
import { type Base, inFractions } from "./drawing";
import type { Shape } from "./shapes";

const PAUSE_MS = 200;

export interface Finding {
  p_occupied: number | null;
  warning: string | null;
  fault: string | null;
}

export type Findings = ReadonlyMap<Polygon, Finding>;

/** What the model reads in each outline and what is wrong with it, whenever the hand rests. */
export function usePreview(url: string, base: Base, shapes: Shape[], version: unknown) {
  const [findings, setFindings] = useState<Findings>(new Map());
  const [error, setError] = useState("");
  const asking = useRef<Promise<unknown>>(Promise.resolve());
  useEffect(() => {
    let isCurrent = true;
    async function ask() {
      if (!isCurrent) return;
      const outlines = (...types: string[]) =>
        shapes.flatMap(({ type, polygon }) => (types.includes(type) ? [polygon] : []));
      const groups = Object.entries({
        slots: outlines("slot", "proposal"),
        zones: outlines("area", "no_parking"),
        masks: outlines("mask"),
      });
      const sent = groups.map(([name, all]) => [name, all.map((p) => inFractions(p, base))]);
      const found = await call<Record<string, Finding[]>>("POST", url, Object.fromEntries(sent));
      const pairs = groups.flatMap(([name, all]) => all.map((p, i) => [p, found[name]?.[i]]));
      setFindings(new Map(pairs as [Polygon, Finding][]));
      setError("");
    }
    const timer = setTimeout(() => {
      asking.current = asking.current.then(ask).catch(({ message }: Error) => setError(message));
    }, PAUSE_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [url, shapes, version]);
  return { findings, error };
}
