import type { Camera, Polygon } from "../types";

export type Trouble = "" | "offline" | "frozen" | "covered" | "moved";

export interface CameraDetails extends Camera {
  config: { url?: string; verify_tls?: boolean; path?: string; speed?: number };
  has_credentials: boolean;
  has_video: boolean;
  tour_s: number;
  trouble: Trouble;
}

export interface View {
  key: number;
  camera: number;
  name: string;
  masks: Polygon[];
  read_at: string | null;
  referenced_at: string | null;
  /** How many it sees, once the map has loaded. */
  slots?: number;
  trouble: Trouble;
}

export interface TestResult {
  ok: boolean;
  step: string | null;
  detail: string;
  frame: string | null;
}

export interface Outline {
  id: string;
  polygon: Polygon;
}

export interface Proposal {
  token: string;
  frame: string;
  reference: string | null;
  is_found: boolean;
  before: Outline[];
  after: Outline[];
}
