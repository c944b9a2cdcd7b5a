interface Session {
  username: string;
  isSiteAdmin: boolean;
}

export const session: Session = JSON.parse(document.getElementById("session")?.textContent ?? "{}");

/** Read afresh each time, since signing in from another tab replaces it. */
export const csrfToken = () => document.cookie.match(/\bparkweb_csrf=(\w+)/)?.[1] ?? "";

/** Drafts by address. They outlive a visit to another page of the dashboard. */
export const unsaved = new Map<string, unknown>();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
