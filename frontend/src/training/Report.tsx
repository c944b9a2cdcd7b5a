import { useState } from "preact/hooks";
import { count, label, percent } from "../format";
import type { Comparison, RunReport, Score } from "./types";
import { Why } from "./Why";

export const modelName = (version: number | null) =>
  version ? `version ${version}` : "the shipped model";

function verdictText({ verdict, promoted, overall, compared_with }: RunReport): string {
  const rival = modelName(compared_with);
  const score = `${count(overall.candidate.errors, "error")} against ${overall.active.errors}`;
  switch (verdict) {
    case "better":
      return `Better than ${rival}: ${score}.${promoted ? " It went live." : ""}`;
    case "worse":
      return `Worse than ${rival}: ${score}. It did not go live by itself. Check the mistakes below for wrong labels.`;
    case "no_clear_difference":
      return `No clear difference from ${rival}: ${score}. It did not go live by itself.`;
    default:
      return `Too little evidence to compare it with ${rival}, so it did not go live by itself. There are ${count(overall.candidate.total, "test label")}; it takes 50, with 5 of each state. Label about 300 crops and retrain.`;
  }
}

const MEASURES: [string, (score: Score) => string | number][] = [
  ["Accuracy", (score) => percent(score.accuracy)],
  [
    "95% interval",
    (score) =>
      score.accuracy_interval
        .map((end) => percent(end))
        .join("–")
        .replace("%", ""),
  ],
  ["F1", (score) => score.f1?.toFixed(3) ?? "–"],
  ["Cars read as free", (score) => percent(score.false_free_rate)],
];

export function Report({
  api,
  report,
  version,
}: {
  api: string;
  report: RunReport;
  version: number | null;
}) {
  const [asked, ask] = useState<number>();
  const { overall, trained_on } = report;
  const tone = {
    better: "good",
    worse: "bad",
    no_clear_difference: "",
    too_little_evidence: "warn",
  }[report.verdict];
  const rival = label(modelName(report.compared_with).replace("the ", ""));
  return (
    <>
      <p class={`notice ${tone}`}>{verdictText(report)}</p>
      {trained_on.backbone === "unavailable" && (
        <p class="notice warn">
          Its pretrained weights could not be downloaded from huggingface.co, so it trained from
          scratch. Give the worker access and retrain to see what the method can do.
        </p>
      )}
      <p class="muted">
        Trained on {count(trained_on.labels, "label")} from people
        {trained_on.model_labelled > 0 &&
          ` and ${count(trained_on.model_labelled, "model-labelled crop")}`}
        .
        {overall.candidate.total > 0 &&
          ` Tested on ${count(overall.candidate.total, "label")} from ${report.held_out} that it did not train on.`}
        {trained_on.shortened &&
          ` Its schedule was shortened${trained_on.frozen ? " and its backbone frozen" : ""}, so this is not the method's best.`}
      </p>
      {overall.candidate.total > 0 && (
        <div class="tiles tables">
          <Table
            head={["Overall", "New", rival]}
            rows={MEASURES.map(([name, show]) => [
              name,
              show(overall.candidate),
              show(overall.active),
            ])}
          />
          <Table
            head={["New model read", "Free", "Occupied"]}
            rows={[
              ["Labelled free", overall.candidate.true_free, overall.candidate.false_occupied],
              ["Labelled occupied", overall.candidate.false_free, overall.candidate.true_occupied],
            ]}
          />
          <Groups by="Camera" groups={report.by_camera} rival={rival} />
          <Groups by="Condition" groups={report.by_condition} rival={rival} />
        </div>
      )}
      {report.mistakes.length > 0 && (
        <>
          <h3>Its mistakes</h3>
          <p class="muted">
            Each was labelled the other way. Choose one to see why it was read so.
          </p>
          <div class="crops">
            {report.mistakes.map((mistake) => (
              <button
                type="button"
                key={mistake.label}
                class="crop-tile"
                onClick={() => ask(mistake.label)}
              >
                <img
                  src={`${api}/labels/${mistake.label}/crop/`}
                  alt={`Slot ${mistake.slot}`}
                  loading="lazy"
                />
                <span class="row">Read {mistake.occupied ? "free" : "occupied"}</span>
              </button>
            ))}
          </div>
        </>
      )}
      {asked && <Why api={api} crop={asked} version={version} close={() => ask(undefined)} />}
    </>
  );
}

function Groups({ by, groups, rival }: { by: string; groups: Comparison[]; rival: string }) {
  const rows = groups.map(({ name, candidate, active }) => [
    (by === "Condition" ? label(name) : name) || "Not named",
    candidate.total,
    percent(candidate.accuracy),
    percent(active.accuracy),
  ]);
  return rows.length ? <Table head={[by, "Labels", "New", rival]} rows={rows} /> : null;
}

function Table({ head, rows }: { head: string[]; rows: (string | number)[][] }) {
  return (
    <table>
      <thead>
        <tr>
          {head.map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(([name, ...cells]) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            {cells.map((cell, column) => (
              <td key={head[column + 1]}>{cell}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
