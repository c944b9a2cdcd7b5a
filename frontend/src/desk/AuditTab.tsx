import { useState } from "preact/hooks";
import { call, get } from "../api";
import { Field, Form } from "../components/Form";
import { When } from "../components/feedback";
import { useLoaded } from "../hooks";
import type { TabProps } from "../pages/LotPage";
import type { Page } from "../types";
import { AuditCard } from "./AuditCard";
import type { Audit } from "./audits";
import { Review } from "./Review";
import "./desk.css";

const AT_ONCE = 5;

export function AuditTab({ lot, api }: TabProps) {
  const [page, setPage] = useState(1);
  const [reviewed, review] = useState<number>();
  const audits = useLoaded(`${api}/audits/?page_size=${AT_ONCE}&page=${page}`, get<Page<Audit>>, {
    everyMs: 15_000,
    version: reviewed,
  });
  async function showNewest() {
    setPage(1);
    if (page === 1) await audits.reload();
  }
  if (reviewed)
    return <Review url={`${api}/audits/${reviewed}/`} leave={() => review(undefined)} />;
  return (
    <>
      <section class="card stack">
        <h2>How accurate is this lot?</h2>
        <p class="muted">
          An audit draws slots and moments at random and keeps a picture of each. You say what each
          picture shows, without seeing what Parkweb said. The result holds for the audited time, so
          include nights and busy hours.
        </p>
        <Form
          submit="Start audit"
          keepValues
          onSubmit={(values) => call("POST", `${api}/audits/`, values).then(showNewest)}
        >
          <Field label="Draw from">
            <select name="hours">
              <option value="24">The next 24 hours</option>
              <option value="168">The next 7 days</option>
              <option value="1">The next hour</option>
              <option value="0">This moment only</option>
            </select>
          </Field>
          <Field label="Readings">
            <input name="size" type="number" min={1} max={1000} required defaultValue={200} />
          </Field>
        </Form>
      </section>
      <When loaded={audits}>
        {({ results, next }) => (
          <>
            {results.map((audit) => (
              <AuditCard
                key={audit.key}
                audit={audit}
                url={`${api}/audits/${audit.key}/`}
                review={() => review(audit.key)}
                onDeleted={lot.role === "admin" ? showNewest : undefined}
              />
            ))}
            {(next || page > 1) && (
              <div class="row">
                <button type="button" disabled={page === 1} onClick={() => setPage(page - 1)}>
                  Newer
                </button>
                <button type="button" disabled={!next} onClick={() => setPage(page + 1)}>
                  Older
                </button>
              </div>
            )}
          </>
        )}
      </When>
    </>
  );
}
