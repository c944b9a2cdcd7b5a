import { call, getAll, MANAGE } from "../api";
import { Field, Form } from "../components/Form";
import { Problem, When } from "../components/feedback";
import { label } from "../format";
import { useAction, useLoaded } from "../hooks";
import { session } from "../session";
import type { Role } from "../types";

interface Member {
  key: number;
  username: string;
  role: Role;
}

const ROLES: Role[] = ["viewer", "manager", "admin"];

export function Members({ api }: { api: string }) {
  const url = `${api}/members/`;
  const members = useLoaded(url, getAll<Member>);
  const action = useAction();
  async function add({ username, role, password }: Record<string, string>) {
    if (password) await call("POST", `${MANAGE}/users/`, { username, password });
    await call("POST", url, { username, role }).then(members.reload);
  }
  const remove = (member: Member) =>
    action.run(() => call("DELETE", `${url}${member.key}/`).then(members.reload));
  return (
    <section class="card stack">
      <h2>Members</h2>
      <p class="muted">
        Viewers see the map and cameras. Managers also close slots. Admins also set up and train.
      </p>
      <When loaded={members}>
        {(all) => (
          <ul class="list">
            {all.map((member) => (
              <li key={member.key} class="row">
                <b>{member.username}</b>
                <span class="grow muted">{label(member.role)}</span>
                <button type="button" onClick={() => remove(member)}>
                  Remove
                </button>
              </li>
            ))}
          </ul>
        )}
      </When>
      <Problem message={action.error} />
      <Form submit="Add member" onSubmit={add}>
        <Field label="Username">
          <input name="username" required autocomplete="off" />
        </Field>
        {session.isSiteAdmin && (
          <Field label="Password, for a new account">
            <input name="password" type="password" autocomplete="new-password" />
          </Field>
        )}
        <Field label="Role">
          <select name="role">
            {ROLES.map((role) => (
              <option key={role} value={role}>
                {label(role)}
              </option>
            ))}
          </select>
        </Field>
      </Form>
    </section>
  );
}
