import { useState } from "preact/hooks";
import { Field, Form } from "../components/Form";
import { Badge, When } from "../components/feedback";
import { Pager, usePaged } from "../components/Pager";
import { dateTime } from "../format";
import type { TabProps } from "../pages/LotPage";
import "./desk.css";

interface Entry {
  key: number;
  at: string;
  username: string;
  token_name: string;
  summary: string;
  times: number;
}

const PAGE_SIZE = 50;

export function ActivityTab({ api }: TabProps) {
  const [search, setSearch] = useState("");
  const url = `${api}/activity/?search=${encodeURIComponent(search)}`;
  const entries = usePaged<Entry>(url, PAGE_SIZE, { everyMs: 15_000 });
  return (
    <section class="card stack">
      <h2>Who changed what</h2>
      <Form submit="Search" keepValues onSubmit={async (values) => setSearch(values.search ?? "")}>
        <Field label="A person, slot or word">
          <input name="search" type="search" maxLength={200} />
        </Field>
      </Form>
      <When loaded={entries}>
        {({ results }) => (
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
          </>
        )}
      </When>
      <Pager paged={entries} />
    </section>
  );
}
