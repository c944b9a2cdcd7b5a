import type { Schedule } from "../components/WeeklySchedule";
import type { Polygon, State, Tally } from "../types";

export interface Listing {
  latitude: number | null;
  longitude: number | null;
  address: string;
  opening_hours: Schedule;
  height_limit_m: number | null;
  price: string;
  capacity: number | null;
}

export interface Availability extends Tally {
  updated_at: string | null;
  valid_until: string | null;
  is_open: boolean;
  by_kind: Record<string, Tally>;
}

export interface PublicLot extends Listing {
  slug: string;
  name: string;
  time_zone: string;
  opens_at: string | null;
  closes_at: string | null;
  availability: Availability;
}

export interface PublicSlot {
  id: string;
  kind: string;
  level: number;
  state: State;
}

export interface PublicLevel {
  key: number;
  name: string;
  slots: { id: string; outline: Polygon }[];
}

export interface Forecast {
  hours: { at: string; is_open: boolean; free: number; low: number; high: number }[];
}
