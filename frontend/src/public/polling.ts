import { useEffect, useState } from "preact/hooks";
import { useNow } from "../hooks";
import type { Page } from "../types";
import type { PublicLot } from "./types";
import { type Verdict, verdictOf } from "./verdict";

export const POLL_MS = 5000;
const TIMEOUT_MS = 10_000;

export interface Heard<T> {
  data: T;
  /** When it came, on this device's clock. */
  at: number;
  /** How far the server's clock is ahead of this device's. */
  aheadMs: number;
}

class Gone extends Error {}

export async function ask<T>(url: string): Promise<Heard<T>> {
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.status === 404) throw new Gone();
  if (!response.ok) throw new Error(`The server answered ${response.status}`);
  const at = Date.now();
  const aheadMs = Date.parse(response.headers.get("Date") ?? "") - at || 0;
  return { data: await response.json(), at, aheadMs };
}

export async function askAll<T>(url: string): Promise<Heard<T[]>> {
  const data: T[] = [];
  for (let number = 1; ; number++) {
    const page = await ask<Page<T>>(`${url}?page_size=1000&page=${number}`);
    data.push(...page.data.results);
    if (!page.data.next) return { ...page, data };
  }
}

/** Asks again while the page is visible. A failure keeps the last answer, which then ages. */
export function usePolled<T>(
  url: string,
  load: (url: string) => Promise<Heard<T>>,
  everyMs: number,
) {
  const [state, setState] = useState<{ heard?: Heard<T>; isGone?: boolean; failed?: boolean }>({});
  useEffect(() => {
    let isAsking = false;
    async function poll() {
      if (isAsking || document.hidden) return;
      isAsking = true;
      await load(url).then(
        (heard) => setState({ heard }),
        (error) =>
          setState((old) => (error instanceof Gone ? { isGone: true } : { ...old, failed: true })),
      );
      isAsking = false;
    }
    poll();
    const timer = setInterval(poll, everyMs);
    document.addEventListener("visibilitychange", poll);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", poll);
    };
  }, [url, load, everyMs]);
  return state;
}

/** Whether an answer is too old to show: a few polls have been missed. */
export const isOverdue = (heard: Heard<unknown>, now: number) => now - heard.at > 3 * POLL_MS;

export interface Watched {
  lot: PublicLot;
  verdict: Verdict;
  /** Whether its counts may still be shown. */
  isCurrent: boolean;
  ageMs: number | null;
}

export function useLot(slug: string): { watched?: Watched; problem?: string } {
  const { heard, isGone, failed } = usePolled(`/api/v1/lots/${slug}/`, ask<PublicLot>, POLL_MS);
  const now = useNow();
  if (isGone) return { problem: "This lot is not public" };
  if (!heard) return failed ? { problem: "The server does not answer. Trying again…" } : {};
  const lot = heard.data;
  const { updated_at, valid_until } = lot.availability;
  const serverNow = now + heard.aheadMs;
  const isCurrent = !isOverdue(heard, now) && !(valid_until && Date.parse(valid_until) < serverNow);
  const ageMs = updated_at ? serverNow - Date.parse(updated_at) : null;
  return { watched: { lot, verdict: verdictOf(lot, isCurrent), isCurrent, ageMs } };
}
