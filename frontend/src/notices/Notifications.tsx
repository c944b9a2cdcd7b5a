import { useEffect, useState } from "preact/hooks";
import { ALERT_KINDS } from "../alerts/types";
import { call, get, getAll, MANAGE } from "../api";
import { Choice, Field } from "../components/Form";
import { Problem, When } from "../components/feedback";
import { type Period, WeeklySchedule } from "../components/WeeklySchedule";
import { useAction, useLoaded, useTitle } from "../hooks";
import { session } from "../session";
import type { Lot } from "../types";
import { DeliveryLog } from "./DeliveryLog";
import { useDraft } from "./useDraft";

interface Subscription {
  email: string;
  unconfirmed_email: string;
  pace: string;
  lots: string[] | null;
  kinds: string[] | null;
  followed_lots: string[];
  time_zone: string;
  quiet_hours: Period[];
  digest_at: string;
  can_mail: boolean;
}

type Options = (readonly [string, string])[];

const OWN = `${MANAGE}/notifications/`;
const PACES = { at_once: "As things happen", digest: "In one daily digest", off: "Never" };
const EVERY_DAY = [0, 1, 2, 3, 4, 5, 6];
const NIGHTS: Period[] = [{ days: EVERY_DAY, start: "22:00", end: "07:00" }];
const ALWAYS: Period[] = [{ days: EVERY_DAY, start: "00:00", end: "00:00" }];

export function Notifications() {
  useTitle("Notifications");
  const loaded = useLoaded(OWN, get<Subscription>);
  const lots = useLoaded(`${MANAGE}/lots/`, getAll<Lot>);
  const confirming = useAction();
  const confirmation = new URLSearchParams(location.search).get("confirmation");
  useEffect(() => {
    if (confirmation)
      confirming.run(() => call("PATCH", OWN, { confirmation }).then(loaded.reload));
  }, [confirmation]);
  return (
    <>
      <h1>Notifications</h1>
      <p class="muted">Choose which of your lots' alerts you get by email, and when.</p>
      <Problem message={confirming.error} />
      <When loaded={loaded}>
        {(stored) => (
          <>
            {!stored.can_mail && (
              <p class="notice warn">
                This site has no mail server, so nothing is sent. Its operator can set{" "}
                <code>PARKWEB_SMTP_HOST</code>.
              </p>
            )}
            {stored.unconfirmed_email ? (
              <p class="notice warn" role="status">
                Open the link that was sent to <b>{stored.unconfirmed_email}</b>. Until then,{" "}
                {stored.email ? `emails go to ${stored.email}` : "you get no alerts"}.
              </p>
            ) : (
              confirmation &&
              !confirming.error && (
                <p class="notice good" role="status">
                  Your address is confirmed.
                </p>
              )
            )}
            <When loaded={lots}>
              {(all) => (
                <Choices
                  stored={stored}
                  lots={all.map(({ slug, name }) => [slug, name])}
                  reload={loaded.reload}
                />
              )}
            </When>
            {stored.can_mail && <Emails />}
          </>
        )}
      </When>
    </>
  );
}

function Choices(props: { stored: Subscription; lots: Options; reload: () => Promise<void> }) {
  const { stored, lots } = props;
  const email = stored.unconfirmed_email || stored.email;
  // UTC is only the server's default until this person has asked for emails.
  const guessed =
    stored.time_zone === "UTC" && (!email || stored.pace === "off")
      ? { time_zone: new Intl.DateTimeFormat().resolvedOptions().timeZone }
      : {};
  const { draft, change, ...form } = useDraft(OWN, { ...stored, email, ...guessed }, props.reload);
  const bound = (name: "email" | "pace" | "time_zone" | "digest_at") => ({
    value: draft[name],
    onInput: (event: { currentTarget: { value: string } }) =>
      change({ [name]: event.currentTarget.value }),
  });
  const zones = new Set([draft.time_zone, "UTC", ...Intl.supportedValuesOf("timeZone")]);
  return (
    <form class="card stack" onSubmit={(event) => form.save(event, guessed)}>
      <div class="row fields addressing">
        <Field label="Your email address">
          <input
            type="email"
            required={draft.pace !== "off"}
            maxLength={254}
            autocomplete="email"
            {...bound("email")}
          />
        </Field>
        <Field label="Send emails">
          <Choice options={Object.entries(PACES)} {...bound("pace")} />
        </Field>
        {draft.pace === "digest" && (
          <Field label="Digest at">
            <input type="time" required {...bound("digest_at")} />
          </Field>
        )}
        <Field label="Your time zone">
          <Choice options={[...zones].sort().map((zone) => [zone, zone])} {...bound("time_zone")} />
        </Field>
      </div>
      {draft.pace === "at_once" && (
        <>
          <label>
            <input
              type="checkbox"
              checked={draft.quiet_hours.length > 0}
              onChange={() => change({ quiet_hours: draft.quiet_hours.length ? [] : NIGHTS })}
            />{" "}
            Keep quiet hours, and send what happened when they end
          </label>
          {draft.quiet_hours.length > 0 && (
            <WeeklySchedule
              label="Quiet"
              value={draft.quiet_hours}
              onChange={(hours) => change({ quiet_hours: hours ?? ALWAYS })}
            />
          )}
        </>
      )}
      {draft.pace !== "off" && (
        <>
          <Picks
            legend="Alerts from"
            all="All my lots"
            options={lots}
            chosen={draft.lots}
            onChange={(lots) => change({ lots })}
          />
          <Picks
            legend="Kinds of alert"
            all="Every kind"
            options={Object.entries(ALERT_KINDS)}
            chosen={draft.kinds}
            onChange={(kinds) => change({ kinds })}
          />
          <Picks
            legend="Also tell me of every slot's changes in"
            options={lots}
            chosen={draft.followed_lots}
            onChange={(slugs) => change({ followed_lots: slugs ?? [] })}
          />
        </>
      )}
      <div class="row">
        <button type="submit" class="primary" disabled={form.busy}>
          Save
        </button>
        <b role="status">{form.isSaved && "Saved."}</b>
      </div>
      <Problem message={form.error} />
    </form>
  );
}

interface PicksProps {
  legend: string;
  /** The text of the choice that null stands for, if there is one. */
  all?: string;
  options: Options;
  chosen: string[] | null;
  onChange: (chosen: string[] | null) => void;
}

function Picks({ legend, all, options, chosen, onChange }: PicksProps) {
  const box = (text: string, checked: boolean, next: () => string[] | null) => (
    <label>
      <input type="checkbox" checked={checked} onChange={() => onChange(next())} /> {text}
    </label>
  );
  return (
    <fieldset class="choices">
      <legend>{legend}</legend>
      {all && box(all, !chosen, () => (chosen ? null : options.map(([value]) => value)))}
      {!options.length && <span class="muted">You are not a member of any lot yet.</span>}
      {chosen && (
        <div class="row">
          {options.map(([value, text]) =>
            box(text, chosen.includes(value), () =>
              chosen.includes(value) ? chosen.filter((each) => each !== value) : [...chosen, value],
            ),
          )}
        </div>
      )}
    </fieldset>
  );
}

function Emails() {
  const action = useAction();
  const [showsAll, setShowsAll] = useState(false);
  return (
    <section class="card stack">
      <header class="row">
        <h2 class="grow">Emails</h2>
        {session.isSiteAdmin && (
          <label>
            <input type="checkbox" checked={showsAll} onChange={() => setShowsAll(!showsAll)} />{" "}
            Everyone's
          </label>
        )}
        <button
          type="button"
          disabled={action.busy}
          onClick={() => action.run(() => call("POST", `${OWN}test/`))}
        >
          Send a test
        </button>
      </header>
      <Problem message={action.error} />
      <DeliveryLog url={`${OWN}emails/`} query={showsAll ? "all" : ""} version={action.busy} />
    </section>
  );
}
