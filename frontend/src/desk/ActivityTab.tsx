import { useState } from "preact/hooks";
import { get } from "../api";
import { Field, Form } from "../components/Form";
import { Badge, When } from "../components/feedback";
import { dateTime } from "../format";
import { useLoaded } from "../hooks";
import type { TabProps } from "../pages/LotPage";
import type { Page } from "../types";
import "./desk.css";

interface Entry {
  key: number;
  at: string;
  username: string;
  token_name: string;
  summary: string;
  times: number;
}

export function ActivityTab({ api }: TabProps) {
  const [{ search, page }, show] = useState({ search: "", page: 1 });
  const url = `${api}/activity/?page=${page}&search=${encodeURIComponent(search)}`;
  const entries = useLoaded(url, get<Page<Entry>>, { everyMs: 15_000 });
  return (
    <section class="card stack">
      <h2>Who changed what</h2>
      <Form
        submit="Search"
        keepValues
        onSubmit={async (values) => show({ search: values.search ?? "", page: 1 })}
      >
        <Field label="A person, slot or word">
          <input name="search" type="search" maxLength={200} />
        </Field>
      </Form>
      <When loaded={entries}>
        {({ results, next }) => (
          <>
            {!results.length && (
              <p class="muted">
                {search
                  ? "Nothing matches that."
                  : "Every change that someone makes to this lot will be listed here."}
              </p>
            )}
            <ul class="list activity">
              {results.map((entry) => (
                <li key={entry.key}>
                  <time class="muted" dateTime={entry.at}>
                    {dateTime(entry.at)}
                  </time>
                  <b>{entry.username}</b>
                  <span>
                    {entry.summary} {entry.times > 1 && <Badge>{entry.times} times</Badge>}{" "}
                    {entry.token_name && <Badge>Token: {entry.token_name}</Badge>}
                  </span>
                </li>
              ))}
            </ul>
            {(next || page > 1) && (
              <div class="row">
                <button
                  type="button"
                  disabled={page === 1}
                  onClick={() => show({ search, page: page - 1 })}
                >
                  Newer
                </button>
                <button
                  type="button"
                  disabled={!next}
                  onClick={() => show({ search, page: page + 1 })}
                >
                  Older
                </button>
              </div>
            )}
          </>
        )}
      </When>
    </section>
  );
}
