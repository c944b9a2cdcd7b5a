import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ApiError } from "./api";

export interface Loaded<T> {
  data?: T;
  error?: ApiError;
  reload: () => Promise<void>;
}

export interface Refreshing {
  /** How often to load again while the page is visible. */
  everyMs?: number;
  /** Each change of it loads again. */
  version?: unknown;
}

const RETRY_MS = 4000;

/** Loads `url`, and keeps trying while the server is away or failing. */
export function useLoaded<T>(
  url: string,
  load: (url: string) => Promise<T>,
  { everyMs = 0, version }: Refreshing = {},
): Loaded<T> {
  const [result, setResult] = useState<{ url: string; data?: T; error?: ApiError }>({ url });
  const turns = useRef({ url, asked: 0, shown: 0 }).current;
  turns.url = url;
  const reload = useCallback(async () => {
    const [{ url }, turn] = [turns, ++turns.asked];
    const outcome = await load(url).then(
      (data) => ({ data, error: undefined }),
      (error: ApiError) => ({ error }),
    );
    if (turn < turns.shown) return;
    turns.shown = turn;
    setResult((old) => ({ ...(old.url === url ? old : {}), url, ...outcome }));
  }, [load]);
  const current = result.url === url ? result : undefined;
  const pauseMs = everyMs || (current?.error?.isPassing ? RETRY_MS : 0);
  // A plain effect would first wait for a paint, at each step of a chain of loads.
  useLayoutEffect(() => void reload(), [reload, url, version]);
  useEffect(() => {
    if (!pauseMs) return;
    // A slow server is not asked again before it has answered.
    const ask = () => document.hidden || turns.shown < turns.asked || reload();
    const timer = setInterval(ask, pauseMs);
    return () => clearInterval(timer);
  }, [reload, pauseMs]);
  return { ...current, reload };
}

/** Runs what a button does, keeping its error to show. */
export function useAction() {
  const [state, setState] = useState({ busy: false, error: "" });
  async function run(action: () => Promise<unknown>) {
    setState({ busy: true, error: "" });
    const error = await action().then(
      () => "",
      (failure: Error) => failure.message,
    );
    setState({ busy: false, error });
  }
  return { ...state, run };
}

export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Parkweb`;
  }, [title]);
}
