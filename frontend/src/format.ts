export function duration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  if (seconds < 90) return `${seconds} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

/** Rounds down, so that 100% is never claimed for less. */
export function percent(share: number | null, digits = 1): string {
  if (share === null) return "–";
  const scale = 10 ** digits;
  return `${(Math.floor(share * 100 * scale + 1e-6) / scale).toFixed(digits)}%`;
}

export function dateTime(iso: string): string {
  return new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

export function label(code: string): string {
  if (code === "ev") return "EV";
  return code.charAt(0).toUpperCase() + code.slice(1).replaceAll("_", " ");
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
}

const FIELD_NAMES: Record<string, string> = { url: "address", old_password: "current_password" };

export interface Refusal {
  detail: string;
  fields?: Record<string, string>;
}

/** The API's sentence, with its fields named as a form names them. Rows keep their numbers. */
export function readable({ detail, fields = {} }: Refusal): string {
  // A document's fault has no `fields`, and only starts with its path.
  const leading = detail.match(/^[a-z]+(?:_[a-z]+)+(?=: )/) ?? [];
  const named = [...Object.keys(fields), ...leading].reduce((text, path) => {
    const field = path.replace(/^config\./, "");
    const name = FIELD_NAMES[field] ?? field;
    const [before, ...faults] = text.split(`${path}: `);
    if (!faults.length) return text;
    return `${before}${label(name.replace(/_(s|m|mb)$/, ""))}: ${faults.join("")}`;
  }, detail);
  return named.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
}
