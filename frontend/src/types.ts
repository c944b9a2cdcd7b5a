export type State = "free" | "occupied" | "unknown" | "closed";
export type Role = "viewer" | "manager" | "admin";
export type Point = [number, number];
export type Polygon = Point[];
export type Tally = Record<State | "total", number>;

export const STATES: State[] = ["free", "occupied", "unknown", "closed"];
export const KINDS = [
  "standard",
  "accessible",
  "ev",
  "family",
  "motorcycle",
  "loading",
  "reserved",
];

export interface Page<T> {
  count: number;
  next: string | null;
  results: T[];
}

export interface Lot {
  slug: string;
  name: string;
  is_public: boolean;
  debounce_s: number;
  time_zone: string;
  role: Role;
  availability: Tally & { updated_at: string | null };
  open_alerts: number;
}

export interface MapSlot {
  key: number;
  id: string;
  kind: string;
  level: number;
  outline: Polygon | null;
}

export interface Viewpoint {
  key: number;
  name: string;
  camera: number;
  width: number;
  height: number;
  slots: { id: string; polygon: Polygon }[];
  level: number | null;
  place: Place | null;
}

export interface Place {
  x: number;
  y: number;
  heading_deg: number;
}

export interface Level {
  key: number;
  name: string;
  underlay: { version: string; box: [number, number, number, number] } | null;
}

export interface LotMap {
  levels: Level[];
  slots: MapSlot[];
  viewpoints: Viewpoint[];
}

export interface Camera {
  key: number;
  name: string;
  source: string;
  interval_s: number;
  is_enabled: boolean;
  viewpoints: number[];
  status: "live" | "faulty" | "silent" | "waiting" | "disabled";
  last_frame_at: string | null;
  fault: string;
}
