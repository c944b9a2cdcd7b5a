import { call, get } from "../api";
import { Field, Form } from "../components/Form";
import { When } from "../components/feedback";
import { useLoaded } from "../hooks";
import type { TabProps } from "../pages/LotPage";
import { ErasureForm } from "./ErasureForm";

const PERIODS = {
  frames_days: "Unlabelled frames, days",
  evidence_days: "Alert and audit pictures, days",
  events_days: "Events, days",
};
type Periods = Record<string, number | null>;

export function RetentionForm({ api }: TabProps) {
  const url = `${api}/retention/`;
  const loaded = useLoaded(url, get<Periods>);
  async function save(values: Record<string, string>) {
    const periods = Object.keys(PERIODS).map((name) => [name, values[name] || null]);
    await call("PATCH", url, Object.fromEntries(periods)).then(loaded.reload);
  }
  return (
    <section class="card stack">
      <h2>Retention</h2>
      <When loaded={loaded}>
        {(periods) => (
          <>
            {Object.values(periods).every((days) => days === null) && (
              <p class="notice warn">
                This lot keeps everything until you set periods, as do all lots from before Parkweb
                had them. New lots start with 7, 14 and 400 days.
              </p>
            )}
            <Form submit="Save periods" done="Saved." onSubmit={save} keepValues>
              {Object.entries(PERIODS).map(([name, text]) => (
                <Field key={name} label={text}>
                  <input
                    name={name}
                    type="number"
                    min={1}
                    max={36500}
                    placeholder="No limit"
                    defaultValue={periods[name] ?? ""}
                  />
                </Field>
              ))}
            </Form>
          </>
        )}
      </When>
      <p class="muted">
        Whatever is older is deleted for good. Events are state changes, closed alerts and audits.
        Labelled and uploaded frames stay until you erase them.
      </p>
      <ErasureForm api={api} />
    </section>
  );
}
