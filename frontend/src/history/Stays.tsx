import { NO_DATA, stay } from "./measures";
import type { Dwell } from "./types";

export function Stays({ dwell }: { dwell: Dwell }) {
  const most = Math.max(1, ...dwell.rows.map((row) => row.total_sessions ?? 0));
  return (
    <table class="stays">
      <tbody>
        {dwell.rows.map(({ from_minutes: from, to_minutes: to, total_sessions: sessions }) => (
          <tr key={from}>
            <th scope="row">
              {to ? `${from ? `${stay(from)} to` : "Under"} ${stay(to)}` : `Over ${stay(from)}`}
            </th>
            <td class="bar">
              <span style={{ width: `${(100 * (sessions ?? 0)) / most}%` }} />
            </td>
            <td>{sessions?.toLocaleString() ?? NO_DATA}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
