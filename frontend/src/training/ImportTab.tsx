import { useState } from "preact/hooks";
import { call, get } from "../api";
import { Field, FileButton } from "../components/Form";
import { Badge, Problem, Progress, When } from "../components/feedback";
import { count } from "../format";
import { useAction, useLoaded } from "../hooks";
import type { TabProps } from "../pages/LotPage";
import type { LotMap } from "../types";
import { JobProgress, useJobs } from "./jobs";
import { isUnfinished, type Job } from "./types";
import { zipped } from "./zipping";

const MAX_LOOSE_FILES = 500;
const MAX_UPLOAD_GB = 2;
const COUNTS = {
  frames: "Frames",
  free: "Free",
  occupied: "Occupied",
  new: "New",
  changed: "Changed",
  unchanged: "Already here",
  matched_to_slots: "Matched to slots",
  without_state: "No state given",
};

type Report = Record<keyof typeof COUNTS, number> & {
  format: string;
  problem_count: number;
  problems: { where: string; message: string }[];
  overlays: string[];
};
type Import = Job<Report> & { name: string; is_confirmed: boolean };

export function ImportTab({ lot, api, live }: TabProps) {
  const imports = useJobs<Import>(`${api}/imports/`, "import", live);
  const viewpoints = useLoaded(`${api}/map/`, get<LotMap>).data?.viewpoints ?? [];
  const [viewpoint, setViewpoint] = useState("");
  const [step, setStep] = useState({ name: "", share: 0 });
  const progressOf = (name: string) => (share: number) => setStep({ name, share });
  const action = useAction();
  const upload = (files: File[]) =>
    action.run(async () => {
      if (files.reduce((sum, { size }) => sum + size, 0) > MAX_UPLOAD_GB * 2 ** 30)
        throw new Error(`An upload can be ${MAX_UPLOAD_GB} GB. Import these in parts.`);
      setStep({ name: "Starting", share: 0 });
      const form = new FormData();
      const pack = files.length > MAX_LOOSE_FILES || files[0]?.webkitRelativePath;
      const sending = pack ? [await zipped(files, progressOf("Packing the files"))] : files;
      for (const file of sending) form.append("files", file);
      if (viewpoint) form.append("viewpoint", viewpoint);
      await call("POST", `${api}/imports/`, form, progressOf("Uploading")).then(imports.reload);
    });
  return (
    <>
      <section class="card stack">
        <h2>Import labels</h2>
        <p class="muted">
          Choose a zip, a folder, or label files with their images: PKLot, CNR-EXT, ACPDS, SPKL,
          CVAT XML, COCO, YOLO, Label Studio JSON, folders of free and occupied crops, or a CSV or
          xlsx of frame, slot and state. You see a preview before anything is imported.
        </p>
        <div class="row fields">
          {viewpoints.length > 1 && (
            <Field label="Taken by">
              <select
                value={viewpoint}
                onChange={({ currentTarget }) => setViewpoint(currentTarget.value)}
              >
                <option value="">Whichever camera fits</option>
                {viewpoints.map(({ key, name }) => (
                  <option key={key} value={key}>
                    {name}
                  </option>
                ))}
              </select>
            </Field>
          )}
          <FileButton multiple disabled={action.busy} onFiles={upload}>
            Choose files
          </FileButton>
          <FileButton folder disabled={action.busy} onFiles={upload}>
            Choose a folder
          </FileButton>
        </div>
        {action.busy && <Progress share={step.share}>{step.name}</Progress>}
        <Problem message={action.error} />
      </section>
      <When loaded={imports}>
        {(all) =>
          all.map((job) => (
            <ImportCard
              key={job.key}
              job={job}
              url={`${api}/imports/${job.key}/`}
              slug={lot.slug}
              reload={imports.reload}
            />
          ))
        }
      </When>
      <section class="card row">
        <span class="grow">
          <h2>Export labels</h2>
          <p class="muted">The labels from people and uploads, in a zip with their frames.</p>
        </span>
        <a class="button" href={`${api}/labels/export/?kind=csv`}>
          CSV
        </a>
        <a class="button" href={`${api}/labels/export/?kind=coco`}>
          COCO
        </a>
      </section>
    </>
  );
}

function ImportCard({
  job,
  url,
  slug,
  reload,
}: {
  job: Import;
  url: string;
  slug: string;
  reload: () => Promise<void>;
}) {
  const action = useAction();
  const send = (method: string, path = "") =>
    action.run(() => call(method, url + path).then(reload));
  const report = job.status === "done" ? job.report : null;
  const additions = report ? report.new + report.changed : 0;
  const imported = report && job.is_confirmed;
  return (
    <section class="card stack" aria-label={job.name}>
      <header class="row">
        <h2>{job.name}</h2>
        <span class="grow row">
          {report && <Badge>{report.format}</Badge>}
          {report && (
            <Badge tone={imported ? "good" : "warn"}>{imported ? "Imported" : "Preview"}</Badge>
          )}
        </span>
        {report && !imported && additions > 0 && (
          <button
            type="button"
            class="primary"
            disabled={action.busy}
            onClick={() => send("POST", "confirm/")}
          >
            Import {count(additions, "label")}
          </button>
        )}
        <button type="button" onClick={() => send("DELETE")}>
          {imported || job.error ? "Dismiss" : "Discard"}
        </button>
      </header>
      {isUnfinished(job) && <JobProgress job={job} />}
      <Problem message={action.error || (job.error && `Nothing was imported: ${job.error}`)} />
      {imported && (
        <p>
          Imported {count(additions, "label")}. <a href={`/lots/${slug}/model/`}>Retrain</a> to use
          them.
        </p>
      )}
      {report && !imported && <Preview report={report} url={url} />}
    </section>
  );
}

function Preview({ report, url }: { report: Report; url: string }) {
  return (
    <>
      <dl class="figures">
        {Object.entries(COUNTS).map(([key, name]) => (
          <div key={key}>
            <dt>{name}</dt>
            <dd>{report[key as keyof typeof COUNTS].toLocaleString()}</dd>
          </div>
        ))}
      </dl>
      {report.new + report.changed === 0 && <p class="notice">There is nothing new to import.</p>}
      {report.problem_count > 0 && (
        <div class="notice warn stack">
          <b>
            {count(report.problem_count, "row")} will be left out
            {report.problem_count > report.problems.length &&
              `; these are the first ${report.problems.length}`}
          </b>
          <ul class="problems">
            {report.problems.map(({ where, message }) => (
              <li key={where + message}>
                <code>{where}</code>: {message}
              </li>
            ))}
          </ul>
        </div>
      )}
      <div class="tiles">
        {report.overlays.map((name, number) => (
          <figure key={name}>
            <img src={`${url}overlays/${number}/`} alt={`${name}, with occupied slots filled`} />
            <figcaption class="muted">{name}</figcaption>
          </figure>
        ))}
      </div>
    </>
  );
}
