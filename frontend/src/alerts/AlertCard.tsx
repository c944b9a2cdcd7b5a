import { call } from "../api";
import { Age, Badge, Problem, type Tone } from "../components/feedback";
import { dateTime, duration, label } from "../format";
import { useAction } from "../hooks";
import type { Lot } from "../types";
import { ALERT_KINDS, type Alert } from "./types";

const TONES: Record<Alert["status"], Tone> = {
  new: "bad",
  acknowledged: "warn",
  dismissed: "plain",
  closed: "plain",
};
const WITHOUT_CAMERA: Alert["kind"][] = ["overstay", "nearly_full", "site_down"];

export function titleOf({ kind, slots, camera_name, details }: Alert): string {
  const named = slots.length > 0 && `${slots.length > 1 ? "slots" : "slot"} ${slots.join(", ")}`;
  const where = named || (details.near ? `near slot ${details.near}` : camera_name);
  return `${ALERT_KINDS[kind] ?? label(kind)}${where ? `: ${where}` : ""}`;
}

/** Today's need no date, which leaves room beside the picture on a phone. */
function moment(iso: string): string {
  const at = new Date(iso);
  const isToday = at.toDateString() === new Date().toDateString();
  return isToday ? at.toLocaleTimeString([], { timeStyle: "short" }) : dateTime(iso);
}

interface Props {
  api: string;
  lot: Lot;
  alert: Alert;
  onChange: (alert: Alert) => Promise<void>;
}

export function AlertCard({ api, lot, alert, onChange }: Props) {
  const url = `${api}/alerts/${alert.key}`;
  const action = useAction();
  const { status, details, opened_at, closed_at } = alert;
  const since = details.since ?? opened_at;
  const isOfCamera = alert.kind.startsWith("camera_");
  const act = (verb: string) => (
    <button
      type="button"
      class={verb === "acknowledge" ? "primary" : ""}
      disabled={action.busy}
      onClick={() => action.run(() => call<Alert>("POST", `${url}/${verb}/`).then(onChange))}
    >
      {label(verb)}
    </button>
  );
  return (
    <li class="card alert" data-status={status}>
      <header class="row">
        <h2 class="grow">{titleOf(alert)}</h2>
        <Badge tone={TONES[status]}>{label(status)}</Badge>
      </header>
      {alert.has_picture && (
        <a class="picture" href={`${url}/picture/`} target="_blank" rel="noreferrer">
          <img src={`${url}/picture/`} alt="The vehicle, with its box and slots" loading="lazy" />
        </a>
      )}
      {details.detail && <p>{details.detail}</p>}
      <dl class="facts">
        {!!details.overhang_m && alert.kind !== "outside" && (
          <>
            <dt>Overhang</dt>
            <dd>{details.overhang_m.toFixed(1)} m</dd>
          </>
        )}
        <dt>Opened</dt>
        <dd>{moment(opened_at)}</dd>
        <dt>{alert.kind === "overstay" ? "Parked for" : closed_at ? "Lasted" : "Going on for"}</dt>
        <dd>
          {closed_at ? (
            duration(Date.parse(closed_at) - Date.parse(since))
          ) : (
            <Age since={since} suffix="" />
          )}
        </dd>
        {!WITHOUT_CAMERA.includes(alert.kind) && (
          <>
            <dt>Camera</dt>
            <dd>{alert.camera_name ?? "Removed"}</dd>
          </>
        )}
        <Handled verb="Acknowledged" by={alert.acknowledged_by} at={alert.acknowledged_at} />
        <Handled verb="Dismissed" by={alert.dismissed_by} at={alert.dismissed_at} />
      </dl>
      {lot.role !== "viewer" && status !== "closed" && (
        <div class="row">
          {status === "new" && act("acknowledge")}
          {act(status === "dismissed" ? "restore" : "dismiss")}
          {isOfCamera && !closed_at && lot.role === "admin" && (
            <a href={`/lots/${lot.slug}/setup/`}>See to the camera</a>
          )}
        </div>
      )}
      <Problem message={action.error} />
    </li>
  );
}

function Handled({ verb, by, at }: { verb: string; by: string | null; at: string | null }) {
  return at ? (
    <>
      <dt>{verb}</dt>
      <dd>
        {by && `${by}, `}
        {moment(at)}
      </dd>
    </>
  ) : null;
}
