import type { Polygon } from "../types";

export const ALERT_KINDS = {
  over_line: "Over the line",
  two_slots: "Across two slots",
  outside: "Outside any slot",
  overstay: "Overstay",
  nearly_full: "Nearly full",
  site_down: "Site down",
  camera_offline: "Camera offline",
  camera_frozen: "Camera frozen",
  camera_covered: "Camera covered",
  camera_moved: "Camera moved",
};

export const UNJUDGED = {
  small: "too small in the frame",
  cut_off: "cut off by the frame's edge",
  hidden: "hidden from the camera",
  uncalibrated: "the camera is not calibrated",
};

export interface Alert {
  key: number;
  kind: keyof typeof ALERT_KINDS;
  status: "new" | "acknowledged" | "dismissed" | "closed";
  camera: number | null;
  camera_name: string | null;
  slots: string[];
  details: { detail?: string; overhang_m?: number; since?: string; near?: string | null };
  has_picture: boolean;
  opened_at: string;
  closed_at: string | null;
  acknowledged_at: string | null;
  acknowledged_by: string | null;
  dismissed_at: string | null;
  dismissed_by: string | null;
}

export interface Vehicle {
  footprint: Polygon;
  level: number | null;
  outline: Polygon | null;
  slots: string[];
  judged: boolean;
  violation: Alert["kind"] | null;
  is_confirmed: boolean;
  overhang_m: number;
  alert: number | null;
}

export interface Survey {
  viewpoint: number;
  surveyed_at: string;
  fresh_for_s: number;
  vehicles: Vehicle[];
  unjudged: Record<string, keyof typeof UNJUDGED>;
  blocked: string[];
}
