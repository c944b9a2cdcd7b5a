import { useEffect, useState } from "preact/hooks";
import { get } from "../api";
import { useLoaded } from "../hooks";
import type { Live } from "../live/useLive";
import { type Dated, dated } from "./dated";
import type { Survey } from "./types";

const load = async (url: string) => (await get<Survey[]>(url)).map(dated);

/** Each viewpoint's latest survey, for as long as it is fresh. */
export function useSurveys(api: string, live: Live): Survey[] {
  const loaded = useLoaded(`${api}/vehicles/`, load, { version: live.snapshots }).data ?? [];
  const all: Dated[] = [...loaded, ...Object.values(live.surveys)];
  all.sort((a, b) => Date.parse(a.surveyed_at) - Date.parse(b.surveyed_at));
  const latest = new Map(all.map((survey) => [survey.viewpoint, survey]));
  const fresh = [...latest.values()].filter(({ expiresAt }) => expiresAt > Date.now());
  const firstExpiry = Math.min(...fresh.map(({ expiresAt }) => expiresAt));
  const [, redraw] = useState(0);
  useEffect(() => {
    if (!Number.isFinite(firstExpiry)) return;
    const timer = setTimeout(() => redraw(firstExpiry), firstExpiry - Date.now() + 50);
    return () => clearTimeout(timer);
  }, [firstExpiry]);
  return fresh.sort((a, b) => a.viewpoint - b.viewpoint);
}
