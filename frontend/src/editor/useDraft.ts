import { useEffect, useState } from "preact/hooks";
import { unsaved } from "../session";
import type { Shape } from "./shapes";

const UNDO_STEPS = 200;

export interface Loaded<Base> {
  /** What the server said, which a save is compared with. */
  base: Base;
  shapes: Shape[];
}

interface History<Base> extends Loaded<Base> {
  saved: Shape[];
  past: Shape[][];
  future: Shape[][];
  gesture?: unknown;
}

const started = <Base>(loaded: Loaded<Base>): History<Base> => ({
  ...loaded,
  saved: loaded.shapes,
  past: [],
  future: [],
});

/** Shapes with undo and a selection. While nothing is changed, they follow `latest`. */
export function useDraft<Base>(address: string, latest: Loaded<Base>) {
  const [history, set] = useState(() => (unsaved.get(address) as History<Base>) ?? started(latest));
  const [chosen, setChosen] = useState<ReadonlySet<string>>(new Set());
  const [corner, setCorner] = useState<number>();
  const { base, shapes, saved, past, future } = history;
  const isChanged = shapes.length !== saved.length || shapes.some((shape, i) => shape !== saved[i]);
  useEffect(() => {
    if (isChanged) unsaved.set(address, history);
    else unsaved.delete(address);
    if (!isChanged && base !== latest.base) set((old) => (old === history ? started(latest) : old));
  }, [history, latest]);

  const travel = (from: "past" | "future", to: "past" | "future") => () =>
    set((old) => {
      const shapes = old[from].at(-1);
      const stacks = { [from]: old[from].slice(0, -1), [to]: [...old[to], old.shapes] };
      return shapes ? { ...old, ...stacks, shapes, gesture: undefined } : old;
    });

  return {
    ...{ base, shapes, saved, isChanged, chosen, corner, setCorner },
    selected: shapes.filter(({ uid }) => chosen.has(uid)),
    choose(some: Shape[]) {
      setChosen(new Set(some.map(({ uid }) => uid)));
      setCorner(undefined);
    },
    /** Changes that name the same `gesture` are undone as one. */
    change: (shapes: Shape[], gesture?: unknown) =>
      set((old) => {
        const goesOn = gesture !== undefined && gesture === old.gesture;
        const past = goesOn ? old.past : [...old.past, old.shapes].slice(-UNDO_STEPS);
        return { ...old, shapes, past, future: [], gesture };
      }),
    undo: past.length ? travel("past", "future") : undefined,
    redo: future.length ? travel("future", "past") : undefined,
    markSaved: () => set((old) => started(old)),
    discard: () => set(started(latest)),
  };
}

export type Draft<Base = unknown> = ReturnType<typeof useDraft<Base>>;
