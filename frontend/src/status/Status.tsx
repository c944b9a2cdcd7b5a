import type { ComponentChild } from "preact";
import { get, MANAGE } from "../api";
import { Age, Badge, Problem, When } from "../components/feedback";
import { duration, label } from "../format";
import { useLoaded, useTitle } from "../hooks";
import type { Process, SiteStatus, Timing } from "./types";
import "./status.css";

type Row = [key: string, name: ComponentChild, ...cells: ComponentChild[]];

const FRAME_AGES: Record<string, string> = {
  median: "Median",
  p95: "95% within",
  oldest: "Oldest",
};

export function Status() {
  useTitle("Status");
  const status = useLoaded(`${MANAGE}/status/`, get<SiteStatus>, { everyMs: 3000 });
  return (
    <>
      <h1>Status</h1>
      <When loaded={status}>{(shown) => <Report status={shown} isCurrent={!status.error} />}</When>
    </>
  );
}

function Report({ status, isCurrent }: { status: SiteStatus; isCurrent: boolean }) {
  return (
    <>
      {isCurrent ? (
        <Verdict status={status} />
      ) : (
        <p class="muted">These figures are out of date.</p>
      )}
      <div class="tiles status">
        <Table title="Cameras" columns={["State", "Cameras"]} rows={counts(status.cameras)} />
        <Table
          title="Age of the last frame read"
          columns={["Across views", "Age"]}
          rows={Object.entries(status.frame_age_s).map(([name, age]) => [
            name,
            FRAME_AGES[name],
            time(age),
          ])}
          empty="No enabled camera has sent a frame yet."
        />
        <Table
          title="Queues"
          columns={["Queue", "Workers", "Waiting"]}
          rows={status.queues.map(({ name, workers, waiting }) => [
            name,
            label(name),
            workers || <Badge tone="bad">None</Badge>,
            waiting.toLocaleString(),
          ])}
        />
      </div>
      <Table
        title="Processes"
        columns={["Process", "Host", "Up", "Memory"]}
        rows={status.processes.map(processRow)}
      />
      <h2>The last {duration(status.recent_s * 1000)}</h2>
      <div class="tiles status">
        <Timings title="Time in each stage" column="Stage" timings={status.stages} />
        <Timings title="Lags" column="Wait" timings={status.lags} />
        <Table title="Events" columns={["Event", "Count"]} rows={counts(status.events)} />
        <Table
          title="Errors"
          columns={["Logged by", "Count"]}
          rows={counts(status.errors, (source) => source)}
          empty="None were logged."
        />
      </div>
    </>
  );
}

function Verdict({ status }: { status: SiteStatus }) {
  return (
    <>
      {status.problems.map((problem) => (
        <Problem key={problem} message={problem} />
      ))}
      {!status.problems.length && <p class="notice good">Everything is running.</p>}
      <p class="row">
        <Badge>{status.is_embedded ? "Embedded mode" : "Production mode"}</Badge>
        {Object.entries(status.services).map(([name, isUp]) => (
          <Badge key={name} tone={isUp ? "good" : "bad"}>
            {label(name)} {isUp ? "up" : "down"}
          </Badge>
        ))}
      </p>
    </>
  );
}

function processRow({ name, role, queues, host, started_at, memory_bytes }: Process): Row {
  return [
    name,
    <>
      {label(role)} <span class="muted">{queues.join(", ")}</span>
    </>,
    host,
    <Age key="up" since={started_at} suffix="" />,
    memory_bytes ? `${Math.round(memory_bytes / 2 ** 20)} MB` : "–",
  ];
}

function counts(byName: Record<string, number>, named = label): Row[] {
  return Object.entries(byName).map(([name, n]) => [name, named(name), n.toLocaleString()]);
}

function time(seconds: number): string {
  if (seconds >= 10) return duration(seconds * 1000);
  return seconds < 1 ? `${+(seconds * 1000).toPrecision(2)} ms` : `${+seconds.toFixed(1)} s`;
}

function Timings({ title, column, timings }: { title: string; column: string; timings: Timing[] }) {
  const rows = timings.map(
    ({ name, count, mean_s, p95_within_s }): Row => [
      name,
      label(name),
      count.toLocaleString(),
      time(mean_s),
      p95_within_s === null ? "–" : time(p95_within_s),
    ],
  );
  return <Table title={title} columns={[column, "Count", "Mean", "95% within"]} rows={rows} />;
}

function Table(props: { title: string; columns: string[]; rows: Row[]; empty?: string }) {
  const { title, columns, rows, empty = "Nothing to show." } = props;
  return (
    <section class="card stack status" aria-label={title}>
      <h2>{title}</h2>
      {rows.length ? (
        <table>
          <thead>
            <tr>
              {columns.map((column) => (
                <th key={column}>{column}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(([key, name, ...cells]) => (
              <tr key={key}>
                <th scope="row">{name}</th>
                {cells.map((cell, index) => (
                  <td key={columns[index + 1]}>{cell}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      ) : (
        <p class="muted">{empty}</p>
      )}
    </section>
  );
}
