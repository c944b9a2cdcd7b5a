import { session } from "./session";
import type { Page } from "./types";

export const MANAGE = "/api/v1/manage";
const READ_TIMEOUT_MS = 60_000;

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status = 0,
  ) {
    super(message);
  }

  /** Whether the same request may well work later. */
  get isPassing() {
    return this.status === 0 || this.status >= 500;
  }
}

/** A string body is sent as the JSON that it already is. */
export async function call<T>(method: string, url: string, body?: unknown): Promise<T> {
  const headers: Record<string, string> = { "X-CSRFToken": session.csrfToken };
  const isRaw = body instanceof FormData || body instanceof Blob;
  if (body !== undefined && !isRaw) headers["Content-Type"] = "application/json";
  const payload = isRaw || typeof body === "string" ? body : JSON.stringify(body);
  const signal = method === "GET" ? AbortSignal.timeout(READ_TIMEOUT_MS) : undefined;
  const response = await fetch(url, { method, headers, body: payload, signal }).catch(() => {
    throw new ApiError(
      "The server cannot be reached. Check your connection, and that it is running.",
    );
  });
  if (response.status === 401) {
    location.assign(`/accounts/login/?next=${encodeURIComponent(location.pathname)}`);
  }
  const data = await response.json().catch(() => undefined);
  if (!response.ok) {
    const fallback = `The server answered ${response.status}. Its log has the cause.`;
    throw new ApiError(data?.detail ?? fallback, response.status);
  }
  return data;
}

export const get = <T>(url: string) => call<T>("GET", url);

export async function getAll<T>(url: string): Promise<T[]> {
  const all: T[] = [];
  for (let number = 1, more = true; more; number++) {
    const page = await get<Page<T>>(`${url}?page_size=1000&page=${number}`);
    all.push(...page.results);
    more = page.next !== null;
  }
  return all;
}
