import { call } from "../api";
import { Badge, Problem, type Tone, When } from "../components/feedback";
import { Pager, usePaged } from "../components/Pager";
import { dateTime, label } from "../format";
import { useAction } from "../hooks";
import "./notices.css";

interface Delivery {
  key: number;
  event: string;
  status: keyof typeof TONES;
  outcome: string;
  log: { at: string; outcome: string }[];
  created_at: string;
  next_attempt_at: string | null;
  webhook_id?: string;
  body?: string;
  address?: string;
  subject?: string;
}

const PAGE_SIZE = 10;
const TONES = {
  waiting: "warn",
  delivered: "good",
  failed: "bad",
  cancelled: "plain",
} satisfies Record<string, Tone>;

interface Props {
  url: string;
  query: string;
  /** Changes when something was just queued. */
  version: unknown;
}

export function DeliveryLog({ url, query, version }: Props) {
  const loaded = usePaged<Delivery>(`${url}?${query}`, PAGE_SIZE, { everyMs: 2000, version });
  const action = useAction();
  const retry = ({ key }: Delivery) =>
    action.run(() => call("POST", `${url}${key}/retry/`).then(loaded.reload));
  return (
    <When loaded={loaded}>
      {({ results, count }) => (
        <>
          {!count && <p class="muted">Nothing has been sent yet. Send a test to try it.</p>}
          <ul class="list deliveries" aria-label="Deliveries">
            {results.map((delivery) => (
              <Entry key={delivery.key} delivery={delivery} retry={() => retry(delivery)} />
            ))}
          </ul>
          <Problem message={action.error} />
          <Pager paged={loaded} />
        </>
      )}
    </When>
  );
}

function Entry({ delivery, retry }: { delivery: Delivery; retry: () => void }) {
  const { status, webhook_id, next_attempt_at } = delivery;
  return (
    <li>
      <details>
        <summary>
          <Badge tone={TONES[status]}>{label(status)}</Badge>
          <b>{delivery.subject || delivery.event}</b>
          <span class="muted">{dateTime(delivery.created_at)}</span>
          {status !== "delivered" && <span>{delivery.outcome}</span>}
        </summary>
        <div class="stack">
          <p>{webhook_id ? <code>{webhook_id}</code> : `To ${delivery.address}`}</p>
          <ul>
            {delivery.log.map(({ at, outcome }) => (
              <li key={at}>
                <span class="muted">{dateTime(at)}</span> {outcome}
              </li>
            ))}
            {next_attempt_at && delivery.event !== "test" && (
              <li class="muted">Next attempt: {dateTime(next_attempt_at)}</li>
            )}
          </ul>
          {delivery.body && <code>{delivery.body}</code>}
          {webhook_id && (status === "failed" || status === "cancelled") && (
            <p>
              <button type="button" onClick={retry}>
                Send again
              </button>
            </p>
          )}
        </div>
      </details>
    </li>
  );
}
