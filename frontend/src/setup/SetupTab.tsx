import { useState } from "preact/hooks";
import { ParkingSettingsForm } from "../alerts/ParkingSettings";
import { call } from "../api";
import { Field, Form } from "../components/Form";
import { RetentionForm } from "../desk/RetentionForm";
import { LimitsForm } from "../notices/LimitsForm";
import type { TabProps } from "../pages/LotPage";
import { ListingForm } from "../public/ListingForm";
import { Cameras } from "./Cameras";
import { Members } from "./Members";

export function SetupTab(props: TabProps) {
  const { lot, api, reloadLot } = props;
  const [saved, setSaved] = useState(false);
  async function save(values: Record<string, string>) {
    setSaved(false);
    await call("PATCH", `${api}/`, values).then(reloadLot);
    setSaved(true);
  }
  const availability = `/api/v1/lots/${lot.slug}/availability/`;
  return (
    <>
      <Cameras api={api} />
      <section class="card stack">
        <h2>Lot</h2>
        <Form submit="Save" onSubmit={save} keepValues>
          <Field label="Name">
            <input name="name" required maxLength={120} defaultValue={lot.name} />
          </Field>
          <Field label="Counts and states are">
            <select name="is_public" key={lot.is_public}>
              {[lot.is_public, !lot.is_public].map((isPublic) => (
                <option key={isPublic} value={`${isPublic}`}>
                  {isPublic ? "Public" : "Private"}
                </option>
              ))}
            </select>
          </Field>
          <Field label="Seconds before a change counts">
            <input
              name="debounce_s"
              type="number"
              min={0}
              max={600}
              required
              defaultValue={lot.debounce_s}
            />
          </Field>
        </Form>
        <p class="muted" role="status">
          {saved && <b>Saved. </b>}
          {lot.is_public ? (
            <>
              Anyone can read <a href={availability}>its availability</a>. Images are never public.
            </>
          ) : (
            "Only members can see this lot."
          )}
        </p>
      </section>
      <ListingForm {...props} />
      <ParkingSettingsForm api={api} />
      <LimitsForm {...props} />
      <RetentionForm {...props} />
      <Members api={api} />
    </>
  );
}
