import { get } from "../api";
import { useLoaded } from "../hooks";
import type { Live } from "../live/useLive";
import type { LotMap } from "../types";

export const useMap = (api: string, live: Live) =>
  useLoaded(`${api}/map/`, get<LotMap>, { version: live.snapshots + live.calibrations });
