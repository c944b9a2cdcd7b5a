import { useEffect } from "preact/hooks";
import { ParkingSettingsForm } from "../alerts/ParkingSettings";
import { call } from "../api";
import { Field, Form, TimeZoneField } from "../components/Form";
import { Tabs } from "../components/Tabs";
import { RetentionForm } from "../desk/RetentionForm";
import { LimitsForm } from "../notices/LimitsForm";
import type { TabProps } from "../pages/LotPage";
import { ListingForm } from "../public/ListingForm";
import { Cameras } from "./Cameras";
import { Members } from "./Members";
import "./setup.css";

const SECTIONS = [
  { id: "cameras", name: "Cameras", Body: Cameras },
  { id: "lot", name: "Lot", Body: LotForm },
  { id: "members", name: "Members", Body: Members },
  { id: "drivers", name: "For drivers", Body: ListingForm },
  { id: "parking", name: "Parking alerts", Body: ParkingSettingsForm },
  { id: "limits", name: "Time limits", Body: LimitsForm },
  { id: "retention", name: "Retention", Body: RetentionForm },
];

/** Holds the section that the address names in view while the others load, until a person acts. */
function followAddress() {
  const section = document.getElementById(location.hash.slice(1));
  if (!section) return;
  const observer = new ResizeObserver(() => section.scrollIntoView());
  observer.observe(document.body);
  const stop = () => observer.disconnect();
  for (const act of ["pointerdown", "wheel", "keydown"])
    addEventListener(act, stop, { once: true });
  return stop;
}

export function SetupTab(props: TabProps) {
  useEffect(followAddress, []);
  return (
    <div class="setup">
      <Tabs
        label="Sections"
        class="index"
        links={SECTIONS.map(({ id, name }) => [`#${id}`, name])}
      />
      <div class="stack">
        {SECTIONS.map(({ id, Body }) => (
          <div key={id} id={id} class="stack">
            <Body {...props} />
          </div>
        ))}
      </div>
    </div>
  );
}

function LotForm({ lot, api, reloadLot }: TabProps) {
  const save = (values: object) => call("PATCH", `${api}/`, values).then(reloadLot);
  return (
    <section class="card stack">
      <h2>Lot</h2>
      <Form submit="Save" done="Saved." onSubmit={save} keepValues>
        <Field label="Name">
          <input name="name" required maxLength={120} defaultValue={lot.name} />
        </Field>
        <TimeZoneField zone={lot.time_zone} />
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
      <p class="muted">
        {lot.is_public ? (
          <>
            Anyone can read <a href={`/api/v1/lots/${lot.slug}/availability/`}>its availability</a>.
            Images are never public.
          </>
        ) : (
          "Only members can see this lot."
        )}
      </p>
    </section>
  );
}
