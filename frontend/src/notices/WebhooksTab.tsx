import { useState } from "preact/hooks";
import { call, getAll } from "../api";
import { Field, Form } from "../components/Form";
import { Badge, Problem, Secret, When } from "../components/feedback";
import { useAction, useLoaded } from "../hooks";
import type { TabProps } from "../pages/LotPage";
import { DeliveryLog } from "./DeliveryLog";

const SWITCHES = { is_enabled: "On", sends_alerts: "Alerts", sends_changes: "State changes" };

type Webhook = Record<keyof typeof SWITCHES, boolean> & {
  key: number;
  url: string;
  failures: number;
  created_by: string | null;
  secret?: string;
};

export function WebhooksTab({ api }: TabProps) {
  const webhooks = useLoaded(`${api}/webhooks/`, getAll<Webhook>, { everyMs: 5000 });
  const [keyed, setKeyed] = useState<Webhook>();
  const add = ({ url, sends }: Record<string, string>) =>
    call<Webhook>("POST", `${api}/webhooks/`, {
      url,
      sends_alerts: sends !== "changes",
      sends_changes: sends !== "alerts",
    })
      .then(setKeyed)
      .then(webhooks.reload);
  return (
    <>
      <section class="card stack">
        <h2>Webhooks</h2>
        <p class="muted">
          A webhook posts this lot's alerts or state changes to a program of yours, signed as
          Standard Webhooks. Failed posts are tried again for about two days.
        </p>
        <Form submit="Add webhook" onSubmit={add}>
          <Field label="Address">
            <input name="url" type="url" required maxLength={1000} placeholder="https://" />
          </Field>
          <Field label="Send">
            <select name="sends">
              <option value="alerts">Alerts</option>
              <option value="changes">State changes</option>
              <option value="both">Both</option>
            </select>
          </Field>
        </Form>
      </section>
      <When loaded={webhooks}>
        {(all) =>
          all.map((webhook) => (
            <WebhookCard
              key={webhook.key}
              {...{ api, webhook }}
              secret={keyed?.key === webhook.key ? keyed.secret : undefined}
              onSecret={setKeyed}
              reload={webhooks.reload}
            />
          ))
        }
      </When>
    </>
  );
}

interface CardProps {
  api: string;
  webhook: Webhook;
  secret?: string;
  onSecret: (webhook: Webhook) => void;
  reload: () => Promise<void>;
}

function WebhookCard({ api, webhook, secret, onSecret, reload }: CardProps) {
  const url = `${api}/webhooks/${webhook.key}/`;
  const action = useAction();
  const button = (text: string, act: () => Promise<unknown>, question?: string) => (
    <button
      type="button"
      disabled={action.busy}
      onClick={() => (!question || confirm(question)) && action.run(() => act().then(reload))}
    >
      {text}
    </button>
  );
  return (
    <section class="card stack">
      <header class="row">
        <h2 class="webhook-address">{webhook.url}</h2>
        {!webhook.is_enabled ? (
          <Badge>Off</Badge>
        ) : (
          !!webhook.failures && <Badge tone="bad">Failing</Badge>
        )}
        {webhook.created_by && <span class="muted">added by {webhook.created_by}</span>}
      </header>
      {secret && <Secret value={secret}>Copy its secret now. It is not shown again.</Secret>}
      <div class="row">
        <span class="row grow">
          {(Object.keys(SWITCHES) as (keyof typeof SWITCHES)[]).map((name) => (
            <label key={name}>
              <input
                type="checkbox"
                checked={webhook[name]}
                onChange={() =>
                  action.run(() => call("PATCH", url, { [name]: !webhook[name] }).then(reload))
                }
              />{" "}
              {SWITCHES[name]}
            </label>
          ))}
        </span>
        {button("Send a test", () => call("POST", `${url}test/`))}
        {button(
          "New secret",
          () => call<Webhook>("POST", `${url}secret/`).then(onSecret),
          "Replace the secret? The old one stops working at once.",
        )}
        {button("Remove", () => call("DELETE", url), "Remove this webhook and its deliveries?")}
      </div>
      <Problem message={action.error} />
      <DeliveryLog
        url={`${api}/deliveries/`}
        query={`webhook=${webhook.key}`}
        version={action.busy}
      />
    </section>
  );
}
