import { type Refusal, readable } from "./format";
import { csrfToken, unsaved } from "./session";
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

/** Told what share of a body has been sent. */
export type OnProgress = (share: number) => void;

/** A string body is sent as the JSON that it already is. */
export function call<T>(method: string, url: string, body?: unknown, onProgress?: OnProgress) {
  // Unlike fetch, this tells how far an upload is.
  const request = new XMLHttpRequest();
  request.open(method, url);
  request.responseType = "json";
  request.timeout = method === "GET" ? READ_TIMEOUT_MS : 0;
  request.setRequestHeader("X-CSRFToken", csrfToken());
  const isRaw = body instanceof FormData || body instanceof Blob;
  if (body !== undefined && !isRaw) request.setRequestHeader("Content-Type", "application/json");
  if (onProgress) request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  return new Promise<T>((resolve, reject) => {
    request.onloadend = () => {
      const { status, response } = request;
      if (status === 401 && !unsaved.size) {
        const here = location.pathname + location.search;
        location.assign(`/accounts/login/?next=${encodeURIComponent(here)}`);
      }
      if (status >= 200 && status < 300) resolve(response ?? undefined);
      else reject(new ApiError(causeOf(status, response), status));
    };
    request.send(isRaw || typeof body === "string" ? body : JSON.stringify(body));
  });
}

function causeOf(status: number, refusal: Refusal | null): string {
  if (status === 401) return "You are signed out. Sign in from another tab, then try again here.";
  if (refusal?.detail) return readable(refusal);
  if (status === 413) return "That is larger than the server, or a proxy before it, takes.";
  if (status === 0 || status >= 502)
    return "The server cannot be reached. Check your connection, and that it is running.";
  return `The server answered ${status}. Its log has the cause.`;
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
