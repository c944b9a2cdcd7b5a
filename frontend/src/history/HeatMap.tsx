import { label } from "../format";
import { shade, wholePercent } from "./measures";
import type { Week } from "./types";

const HOURS = Array.from({ length: 24 }, (_, hour) => hour);

export function HeatMap({ week }: { week: Week }) {
  const weekdays = [...new Set(week.rows.map(({ weekday }) => weekday))];
  return (
    <table class="heat-map">
      <thead>
        <tr>
          <td />
          {HOURS.map((hour) => (
            <th key={hour} scope="col">
              {hour}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {weekdays.map((name) => (
          <tr key={name}>
            <th scope="row">{label(name).slice(0, 3)}</th>
            {week.rows
              .filter(({ weekday }) => weekday === name)
              .map(({ hour, occupancy_percent: value }) => (
                <td
                  key={hour}
                  title={`${label(name)} ${hour}:00: ${value === null ? "no data" : wholePercent(value)}`}
                  {...shade(value, 100)}
                >
                  {value === null ? "" : Math.round(value)}
                </td>
              ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
