import { useState } from "preact/hooks";
import { call } from "../api";
import { Field, Form } from "../components/Form";
import { Empty, When } from "../components/feedback";
import { Pager, usePaged } from "../components/Pager";
import type { TabProps } from "../pages/LotPage";
import { AuditCard } from "./AuditCard";
import type { Audit } from "./audits";
import { Review } from "./Review";
import "./desk.css";

const AT_ONCE = 5;

export function AuditTab({ lot, api }: TabProps) {
  const [reviewed, review] = useState<number>();
  const audits = usePaged<Audit>(`${api}/audits/`, AT_ONCE, {
    everyMs: 15_000,
    version: reviewed,
  });
  async function showNewest() {
    audits.turnTo(1);
    if (audits.number === 1) await audits.reload();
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
              <option value="24">Next 24 hours</option>
              <option value="168">Next 7 days</option>
              <option value="1">Next hour</option>
              <option value="0">This moment</option>
            </select>
          </Field>
          <Field label="Readings">
            <input name="size" type="number" min={1} max={1000} required defaultValue={200} />
          </Field>
        </Form>
      </section>
      <When loaded={audits}>
        {({ results }) =>
          results.length ? (
            results.map((audit) => (
              <AuditCard
                key={audit.key}
                audit={audit}
                url={`${api}/audits/${audit.key}/`}
                review={() => review(audit.key)}
                onDeleted={lot.role === "admin" ? showNewest : undefined}
              />
            ))
          ) : (
            <Empty title="No audits yet">One of this moment is ready to review at once.</Empty>
          )
        }
      </When>
      <Pager paged={audits} />
    </>
  );
}
