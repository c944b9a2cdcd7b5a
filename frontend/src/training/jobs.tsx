import { get } from "../api";
import { Progress } from "../components/feedback";
import { label } from "../format";
import { type Loaded, useLoaded } from "../hooks";
import type { Live } from "../live/useLive";
import type { Page } from "../types";
import { isUnfinished, type Job, type JobMessage } from "./types";

const STAGES: Record<string, string> = {
  starting: "Starting",
  reading: "Reading the frames and labels",
  checking: "Checking the frames",
  storing: "Storing the frames",
  quick: "Tuning the quick network",
  careful: "Tuning the careful network",
  teacher: "Training its teacher",
  new: "Training the network",
  testing: "Testing it against the active model",
};

/** A lot's latest jobs of one kind, with progress from the socket. */
export function useJobs<T extends Job<unknown>>(
  url: string,
  kind: JobMessage["kind"],
  live: Live,
): Loaded<T[]> {
  const statuses = Object.values(live.jobs).map((job) =>
    job.kind === kind ? `${job.key}${job.status}` : "",
  );
  // The slow poll covers a lost message; they are not numbered.
  const page = useLoaded(`${url}?page_size=20`, get<Page<T>>, {
    version: statuses.join(),
    everyMs: 5000,
  });
  const data = page.data?.results.map((job) => {
    const message = live.jobs[`${kind}:${job.key}`];
    return isUnfinished(job) && message?.status === "running"
      ? { ...job, status: message.status, progress: message.progress }
      : job;
  });
  return { ...page, data };
}

export function JobProgress({ job }: { job: Job<unknown> }) {
  const { stage = "starting", done = 0, total } = job.progress;
  return (
    <Progress share={total ? done / total : undefined}>
      {job.status === "queued" ? "Waiting for a worker" : (STAGES[stage] ?? label(stage))}
    </Progress>
  );
}
