export interface Process {
  name: string;
  role: string;
  host: string;
  queues: string[];
  started_at: string;
  memory_bytes: number | null;
}

export interface Timing {
  name: string;
  count: number;
  mean_s: number;
  p95_within_s: number | null;
}

export interface SiteStatus {
  is_embedded: boolean;
  problems: string[];
  services: Record<string, boolean>;
  processes: Process[];
  queues: { name: string; waiting: number; workers: number }[];
  cameras: Record<string, number>;
  views: Record<string, number>;
  frame_age_s: Record<string, number>;
  recent_s: number;
  stages: Timing[];
  lags: Timing[];
  events: Record<string, number>;
  errors: Record<string, number>;
}
