import { get } from "../api";
import { count } from "../format";
import { useLoaded } from "../hooks";
import { useMap } from "../map/useMap";
import type { TabProps } from "../pages/LotPage";
import { unjudgedSlots } from "./merging";
import type { ParkingSettings } from "./ParkingSettings";
import { useSurveys } from "./surveys";

const NAMES_SHOWN = 60;

/** An empty list of alerts means little without knowing what is being watched. */
export function Coverage({ lot, api, live }: TabProps) {
  const map = useMap(api, live).data;
  const settings = useLoaded(`${api}/parking-settings/`, get<ParkingSettings>, {
    version: live.snapshots,
  }).data;
  const surveys = useSurveys(api, live);
  if (!map?.slots.length || !settings) return null;
  if (!settings.finds_vehicles || !settings.raises_parking_alerts)
    return <p class="notice warn">Parking alerts are off for this lot.</p>;
  const unjudged = unjudgedSlots(map, surveys);
  const byReason = new Map([...unjudged.values()].map((reason) => [reason, [] as string[]]));
  for (const [id, reason] of unjudged) byReason.get(reason)?.push(id);
  return (
    <section class="card stack" aria-label="What is judged">
      <h2>
        Parking is judged in {map.slots.length - unjudged.size} of {count(map.slots.length, "slot")}
      </h2>
      {[...byReason].map(([reason, ids]) => (
        <p key={reason}>
          Not judged, {reason}:{" "}
          <span class="muted">
            {ids.slice(0, NAMES_SHOWN).join(", ")}
            {ids.length > NAMES_SHOWN && ` and ${ids.length - NAMES_SHOWN} more`}
          </span>
        </p>
      ))}
      {lot.role === "admin" && (
        <p class="row">
          <a href={`/lots/${lot.slug}/calibration/`}>Check the calibration</a>
          <a href={`/lots/${lot.slug}/setup/`}>Change the rules</a>
        </p>
      )}
    </section>
  );
}
