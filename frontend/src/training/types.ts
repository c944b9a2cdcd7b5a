export type Status = "queued" | "running" | "done" | "failed" | "cancelled";
/** Step, loss and accuracy; a detector has no accuracy. */
export type CurvePoint = [number, number, number | null];

export interface Progress {
  stage?: string;
  done?: number;
  total?: number;
  curves?: Record<string, CurvePoint[]>;
}

export interface JobMessage {
  type: "job";
  kind: "import" | "run";
  key: number;
  status: Status;
  progress: Progress;
}

export interface Job<Report> {
  key: number;
  created_at: string;
  status: Status;
  progress: Progress;
  report: Report | null;
  error: string;
}

export interface Summary {
  free: number;
  occupied: number;
  frames: number;
  collected_mb: number;
  budget_mb: number;
}

export interface Score {
  true_free: number;
  false_free: number;
  true_occupied: number;
  false_occupied: number;
  total: number;
  errors: number;
  accuracy: number | null;
  accuracy_interval: [number, number];
  f1: number | null;
  false_free_rate: number | null;
}

export interface Comparison {
  name: string;
  candidate: Score;
  active: Score;
}

export interface RunReport {
  verdict: "better" | "worse" | "no_clear_difference" | "too_little_evidence";
  promoted: boolean;
  compared_with: number | null;
  held_out: "days" | "frames";
  trained_on: {
    labels: number;
    model_labelled: number;
    shortened?: boolean;
    frozen?: boolean;
    backbone?: "pretrained" | "scratch" | "unavailable";
  };
  overall: Comparison;
  by_camera: Comparison[];
  by_condition: Comparison[];
  mistakes: { label: number; slot: string; occupied: boolean; p_occupied: number }[];
}

export type Run = Job<RunReport> & { version: number | null; method: string };

export interface Version {
  number: number;
  run: number;
  created_at: string;
  is_active: boolean;
  method: string;
}

export interface Method {
  name: string;
  title: string;
  paper: string;
}

export const isUnfinished = (job?: { status: Status }) =>
  job?.status === "queued" || job?.status === "running";
