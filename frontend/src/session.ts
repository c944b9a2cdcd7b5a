interface Session {
  username: string;
  isSiteAdmin: boolean;
  csrfToken: string;
}

export const session: Session = JSON.parse(document.getElementById("session")?.textContent ?? "{}");
