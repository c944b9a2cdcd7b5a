import { useState } from "preact/hooks";
import { call, get, getAll } from "../api";
import { Badge, Problem, When } from "../components/feedback";
import { count, dateTime, label } from "../format";
import { useAction, useLoaded } from "../hooks";
import type { TabProps } from "../pages/LotPage";
import { Curve } from "./Curve";
import { JobProgress, useJobs } from "./jobs";
import { DEFAULT_CHOICE, MethodChoice, methodTitle } from "./MethodChoice";
import { modelName, Report } from "./Report";
import { isUnfinished, type Method, type Run, type Summary, type Version } from "./types";
import { Why } from "./Why";

export function ModelTab({ lot, api, live }: TabProps) {
  const runs = useJobs<Run>(`${api}/runs/`, "run", live);
  const latest = runs.data?.[0];
  const versions = useLoaded(`${api}/models/`, getAll<Version>, {
    version: `${latest?.key} ${latest?.status}`,
  });
  const summary = useLoaded(`${api}/labels/summary/`, get<Summary>).data;
  const [openedRun, openRun] = useState<number>();
  const methods = useLoaded(`${api}/runs/methods/`, get<Method[]>).data ?? [];
  const [choice, choose] = useState(DEFAULT_CHOICE);
  const [asked, ask] = useState<number | null>();
  const action = useAction();
  const post = (path: string, body?: unknown) =>
    action.run(() =>
      call("POST", `${api}/${path}/`, body).then(() =>
        Promise.all([runs.reload(), versions.reload()]),
      ),
    );
  const active = versions.data?.find(({ is_active }) => is_active);
  const labels = summary && summary.free + summary.occupied;

  function showReport({ run }: Version) {
    openRun(run === latest?.key ? undefined : run);
    scrollTo(0, 0);
  }

  function retrain() {
    openRun(undefined);
    post("runs", choice);
  }

  return (
    <>
      <section class="card row">
        <span class="grow">
          <h2 aria-live="polite">
            {versions.data
              ? `This lot is read by ${modelName(active?.number ?? null)}`
              : "This lot's model"}
          </h2>
          <p class="muted">
            {labels === 0
              ? "With no labels, retraining learns from the model's own sure readings"
              : `Retraining learns from your ${labels ? count(labels, "label") : "labels"}`}
            {choice.method === DEFAULT_CHOICE.method && ", and takes a minute or two"}. The result
            goes live by itself only if it tests better.{" "}
            <a href={`/lots/${lot.slug}/label/`}>Label some crops</a>
          </p>
        </span>
        {active && (
          <button type="button" disabled={action.busy} onClick={() => post("models/roll-back")}>
            Roll back
          </button>
        )}
        <button
          type="button"
          class="primary"
          disabled={action.busy || isUnfinished(latest)}
          onClick={retrain}
        >
          Retrain
        </button>
        <MethodChoice methods={methods} choice={choice} choose={choose} />
      </section>
      <Problem message={action.error} />
      <When loaded={runs}>
        {() =>
          latest &&
          (!openedRun || isUnfinished(latest)) && (
            <RunCard
              api={api}
              methods={methods}
              run={latest}
              cancel={() => post(`runs/${latest.key}/cancel`)}
            />
          )
        }
      </When>
      {openedRun && <EarlierRun api={api} methods={methods} runKey={openedRun} />}
      <section class="card stack">
        <h2>Versions</h2>
        <When loaded={versions}>
          {(all) => (
            <ul class="list">
              {all.map((version) => (
                <li key={version.number} class="row">
                  <b>Version {version.number}</b>
                  <span class="grow muted">
                    {dateTime(version.created_at)}
                    {methodTitle(methods, version.method)}
                  </span>
                  <span class="row">
                    <button type="button" onClick={() => ask(version.number)}>
                      Why?
                    </button>
                    {version.run !== (openedRun ?? latest?.key) && (
                      <button type="button" onClick={() => showReport(version)}>
                        Report
                      </button>
                    )}
                    <a class="button" href={`${api}/models/${version.number}/file/`}>
                      Download
                    </a>
                    <InUse
                      active={version.is_active}
                      promote={() => post(`models/${version.number}/promote`)}
                    />
                  </span>
                </li>
              ))}
              <li class="row">
                <b class="grow">Shipped model</b>
                <button type="button" onClick={() => ask(null)}>
                  Why?
                </button>
                <InUse active={!active} promote={() => post("models/use-shipped")} />
              </li>
            </ul>
          )}
        </When>
      </section>
      {asked !== undefined && <Why api={api} version={asked} close={() => ask(undefined)} />}
    </>
  );
}

function InUse({ active, promote }: { active: boolean; promote: () => void }) {
  return active ? (
    <Badge tone="good">In use</Badge>
  ) : (
    <button type="button" onClick={promote}>
      Promote
    </button>
  );
}

interface RunProps {
  api: string;
  methods: Method[];
}

function EarlierRun({ api, methods, runKey }: RunProps & { runKey: number }) {
  const run = useLoaded(`${api}/runs/${runKey}/`, get<Run>);
  return <When loaded={run}>{(data) => <RunCard api={api} methods={methods} run={data} />}</When>;
}

function RunCard({ api, methods, run, cancel }: RunProps & { run: Run; cancel?: () => void }) {
  return (
    <section class="card stack" aria-label="Training run">
      <header class="row">
        <h2>{run.version ? `Version ${run.version}` : "Training run"}</h2>
        <span class="grow muted">
          {dateTime(run.created_at)}
          {methodTitle(methods, run.method)}
        </span>
        {isUnfinished(run) ? (
          <button type="button" onClick={cancel}>
            Cancel
          </button>
        ) : (
          <Badge tone={run.status === "failed" ? "bad" : "plain"}>{label(run.status)}</Badge>
        )}
      </header>
      {isUnfinished(run) && <JobProgress job={run} />}
      <Problem message={run.error && `The run failed: ${run.error}`} />
      {run.report && <Report api={api} report={run.report} version={run.version} />}
      <div class="tiles curves">
        {Object.entries(run.progress.curves ?? {}).map(([name, points]) => (
          <Curve key={name} name={name} points={points} />
        ))}
      </div>
    </section>
  );
}
