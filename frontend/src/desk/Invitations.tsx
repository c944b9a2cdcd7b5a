import { useState } from "preact/hooks";
import { call, getAll } from "../api";
import { Field, Form } from "../components/Form";
import { Problem, Secret, When } from "../components/feedback";
import { dateTime, label } from "../format";
import { useAction, useLoaded } from "../hooks";
import type { Role } from "../types";
import { RoleField } from "./roles";

interface Invitation {
  key: number;
  email: string;
  role: Role;
  expires_at: string;
  link?: string;
  is_emailed?: boolean;
}

export function Invitations({ api }: { api: string }) {
  const url = `${api}/invitations/`;
  const open = useLoaded(url, getAll<Invitation>);
  const [made, setMade] = useState<Invitation>();
  const action = useAction();
  const invite = (values: object) =>
    call<Invitation>("POST", url, values).then(setMade).then(open.reload);
  async function withdraw({ key }: Invitation) {
    await call("DELETE", `${url}${key}/`).finally(open.reload);
    if (key === made?.key) setMade(undefined);
  }
  return (
    <>
      <h3 class="ruled">Invite someone</h3>
      <Form submit="Invite" onSubmit={invite}>
        <Field label="Their email, if you want it sent">
          <input name="email" type="email" autocomplete="off" />
        </Field>
        <RoleField label="Invite as" />
      </Form>
      {made?.link && (
        <Secret value={made.link}>
          {made.is_emailed
            ? `This link is on its way to ${made.email}.`
            : `${made.email ? "This server sends no email, so pass" : "Pass"} this link on yourself.`}{" "}
          It works once, for whoever opens it, and is not shown again.
        </Secret>
      )}
      <When loaded={open}>
        {(all) => (
          <ul class="list">
            {all.map((each) => (
              <li key={each.key} class="row">
                <b>{each.email || "A link"}</b>
                <span class="grow muted">
                  {label(each.role)}, open until {dateTime(each.expires_at)}
                </span>
                <button type="button" onClick={() => action.run(() => withdraw(each))}>
                  Withdraw
                </button>
              </li>
            ))}
          </ul>
        )}
      </When>
      <Problem message={action.error} />
    </>
  );
}
