import { useState } from "preact/hooks";
import { call, get } from "../api";
import { Field, Form } from "../components/Form";
import { When } from "../components/feedback";
import { useLoaded } from "../hooks";

const RULES = {
  length_factor: "Slot length, times",
  width_factor: "Slot width, times",
  side_margin_m: "Side margin, m",
  end_margin_m: "End margin, m",
};
const SWITCHES = {
  finds_vehicles: "Find vehicles",
  raises_parking_alerts: "Raise alerts for bad parking",
  fuses_vehicles: "Let footprints help decide which slots are occupied",
};

export type ParkingSettings = Record<keyof typeof SWITCHES, boolean> & {
  grace_s: number;
  parking_rules: Record<string, number>;
};

export function ParkingSettingsForm({ api }: { api: string }) {
  const url = `${api}/parking-settings/`;
  const loaded = useLoaded(url, get<ParkingSettings>);
  const [saved, setSaved] = useState(false);
  async function save(values: Record<string, string>) {
    setSaved(false);
    await call("PATCH", url, {
      ...Object.fromEntries(Object.keys(SWITCHES).map((name) => [name, name in values])),
      grace_s: values.grace_s,
      parking_rules: Object.fromEntries(Object.keys(RULES).map((n) => [n, values[n] || null])),
    }).then(loaded.reload);
    setSaved(true);
  }
  return (
    <section class="card stack">
      <h2>Parking alerts</h2>
      <When loaded={loaded}>
        {(settings) => (
          <Form key={JSON.stringify(settings)} submit="Save rules" onSubmit={save} keepValues>
            <div class="row switches">
              {Object.entries(SWITCHES).map(([name, text]) => (
                <label key={name}>
                  <input
                    type="checkbox"
                    name={name}
                    defaultChecked={settings[name as keyof typeof SWITCHES]}
                  />{" "}
                  {text}
                </label>
              ))}
            </div>
            <Field label="Seconds of grace">
              <input name="grace_s" type="number" required defaultValue={settings.grace_s} />
            </Field>
            {Object.entries(RULES).map(([name, text]) => (
              <Field key={name} label={text}>
                <input
                  name={name}
                  type="number"
                  step="any"
                  placeholder="Default"
                  defaultValue={settings.parking_rules[name]}
                />
              </Field>
            ))}
          </Form>
        )}
      </When>
      <p class="muted" role="status">
        {saved && <b>Saved. </b>}A vehicle may fill its slot, enlarged by the two factors and then
        by the margins. Smaller values catch more, and raise more false alerts. Empty a field for
        its default.
      </p>
    </section>
  );
}
