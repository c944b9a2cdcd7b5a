export type Answer = "free" | "occupied" | "cannot_tell";

export interface Share {
  count: number;
  of: number;
  share: number | null;
  interval: [number, number];
}

export type Measure = "accuracy" | "false_free" | "wrong_when_free" | "false_occupied";

export interface Audit {
  key: number;
  author: string | null;
  starts_at: string;
  ends_at: string;
  findings: Record<Measure, Share> &
    Record<"drawn" | "awaited" | "no_reading" | "to_review" | "erased" | "cannot_tell", number>;
}

export interface Sample {
  key: number;
  slot: string;
  taken_at: string;
  answer: Answer | "";
  reading: string | null;
}
