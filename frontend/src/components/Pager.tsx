import { useState } from "preact/hooks";
import { get } from "../api";
import { type Loaded, type Refreshing, useLoaded } from "../hooks";
import type { Page } from "../types";

export interface Paged<T> extends Loaded<Page<T>> {
  number: number;
  size: number;
  turnTo: (number: number) => void;
}

/** One page of the list at `url`, which may have a query. Another `url` starts at its first. */
export function usePaged<T>(url: string, size: number, refreshing?: Refreshing): Paged<T> {
  const [turned, turn] = useState({ url, number: 1 });
  const number = turned.url === url ? turned.number : 1;
  const asked = `${url}${url.includes("?") ? "&" : "?"}page_size=${size}&page=${number}`;
  const loaded = useLoaded(asked, get<Page<T>>, refreshing);
  // The last page empties as its rows go.
  const isPastEnd = loaded.error?.status === 404 && number > 1;
  if (isPastEnd || turned.url !== url) turn({ url, number: isPastEnd ? number - 1 : 1 });
  return { ...loaded, number, size, turnTo: (number) => turn({ url, number }) };
}

/** The way to the other pages, when there are any. */
export function Pager({
  paged,
  words = ["Newer", "Older"],
}: {
  paged: Paged<unknown>;
  words?: [string, string];
}) {
  const { data, number, size, turnTo } = paged;
  if (!data || data.count <= size) return null;
  const before = (number - 1) * size;
  const [first, last, all] = [before + 1, before + data.results.length, data.count].map((n) =>
    n.toLocaleString(),
  );
  return (
    <div class="row">
      <span class="muted grow">
        {first}–{last} of {all}
      </span>
      <button type="button" disabled={number === 1} onClick={() => turnTo(number - 1)}>
        {words[0]}
      </button>
      <button type="button" disabled={!data.next} onClick={() => turnTo(number + 1)}>
        {words[1]}
      </button>
    </div>
  );
}
