import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import type { ApiError } from "./api";

export interface Loaded<T> {
  data?: T;
  error?: ApiError;
  reload: () => Promise<void>;
}

/** Loads `url`, again when `version` changes, and every `everyMs` while the page is visible. */
export function useLoaded<T>(
  url: string,
  load: (url: string) => Promise<T>,
  { everyMs = 0, version = 0 as unknown } = {},
): Loaded<T> {
  const [result, setResult] = useState<{ url: string; data?: T; error?: ApiError }>({ url });
  const asked = useRef(0);
  const shown = useRef(0);
  const reload = useCallback(async () => {
    const turn = ++asked.current;
    const outcome = await load(url).then(
      (data) => ({ data, error: undefined }),
      (error: ApiError) => ({ error }),
    );
    if (turn < shown.current) return;
    shown.current = turn;
    setResult((old) => ({ ...(old.url === url ? old : {}), url, ...outcome }));
  }, [url, load]);
  useEffect(() => void reload(), [reload, version]);
  useEffect(() => {
    if (!everyMs) return;
    const timer = setInterval(() => document.hidden || reload(), everyMs);
    return () => clearInterval(timer);
  }, [reload, everyMs]);
  return { ...(result.url === url ? result : {}), reload };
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
