import { useState } from "preact/hooks";
import { call, getAll, MANAGE } from "../api";
import { Field, Form } from "../components/Form";
import { Problem, Secret, When } from "../components/feedback";
import { dateTime } from "../format";
import { useAction, useLoaded, useTitle } from "../hooks";

interface AppKey {
  key: number;
  name: string;
  requests_per_minute: number;
  created_at: string;
  token?: string;
}

const APPS = `${MANAGE}/apps/`;
const QUOTA = { type: "number", min: 1, max: 10_000_000, required: true } as const;

export function Apps() {
  useTitle("Apps");
  const apps = useLoaded(APPS, getAll<AppKey>);
  const [made, setMade] = useState<AppKey>();
  const action = useAction();
  const create = (values: object) =>
    call<AppKey>("POST", APPS, values).then(setMade).then(apps.reload);
  const change = (method: string, app: AppKey, body?: object) =>
    action.run(() => call(method, `${APPS}${app.key}/`, body).then(apps.reload));
  const row = (app: AppKey) => (
    <li key={app.key} class="row">
      <b class="grow">{app.name}</b>
      <span class="muted">{dateTime(app.created_at)}</span>
      <label>
        <input
          {...QUOTA}
          aria-label={`Requests a minute for ${app.name}`}
          defaultValue={app.requests_per_minute}
          onChange={(event) =>
            change("PATCH", app, { requests_per_minute: event.currentTarget.value })
          }
        />{" "}
        a minute
      </label>
      <button
        type="button"
        onClick={() => confirm(`Revoke the key of ${app.name}?`) && change("DELETE", app)}
      >
        Revoke
      </button>
    </li>
  );
  return (
    <>
      <h1>Apps</h1>
      <section class="card stack">
        <p class="muted">
          A key gives an app's backend its own quota of <a href="/api/docs/">the public API</a>, and
          no other right. The app sends it as <code>X-API-Key: …</code>
        </p>
        <Form submit="Make key" onSubmit={create}>
          <Field label="The app's name">
            <input name="name" required maxLength={120} />
          </Field>
          <Field label="Requests a minute">
            <input name="requests_per_minute" {...QUOTA} defaultValue={6000} />
          </Field>
        </Form>
        {made?.token && <Secret value={made.token}>Copy it now. It is not shown again.</Secret>}
        <Problem message={action.error} />
        <When loaded={apps}>
          {(all) =>
            all.length ? (
              <ul class="list">{all.map(row)}</ul>
            ) : (
              <p class="muted">No app has a key yet. Without one, each address has a quota.</p>
            )
          }
        </When>
      </section>
    </>
  );
}
