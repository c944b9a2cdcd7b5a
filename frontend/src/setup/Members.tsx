import { call, getAll, MANAGE } from "../api";
import { Choice, Field, Form } from "../components/Form";
import { Problem, When } from "../components/feedback";
import { Invitations } from "../desk/Invitations";
import { ROLE_OPTIONS, RoleField } from "../desk/roles";
import { useAction, useLoaded } from "../hooks";
import { session } from "../session";
import type { Role } from "../types";

interface Member {
  key: number;
  username: string;
  role: Role;
}

export function Members({ api }: { api: string }) {
  const url = `${api}/members/`;
  const members = useLoaded(url, getAll<Member>);
  const action = useAction();
  async function add({ username, role, password }: Record<string, string>) {
    if (password) await call("POST", `${MANAGE}/users/`, { username, password });
    await call("POST", url, { username, role }).then(members.reload);
  }
  const send = (method: string, member: Member, body?: object) =>
    action.run(() => call(method, `${url}${member.key}/`, body).then(members.reload));
  return (
    <section class="card stack">
      <h2>Members</h2>
      <p class="muted">
        Viewers see the map and cameras. Managers also correct and close slots, handle alerts and
        audit. Admins also set up and train. Site administrators are admins of every lot.
      </p>
      <When loaded={members}>
        {(all) => (
          <ul class="list">
            {all.map((member) => (
              <li key={member.key} class="row">
                <b class="grow">{member.username}</b>
                <Choice
                  aria-label={`Role of ${member.username}`}
                  options={ROLE_OPTIONS}
                  value={member.role}
                  onInput={({ currentTarget }) =>
                    send("PATCH", member, { role: currentTarget.value })
                  }
                />
                <button
                  type="button"
                  onClick={() =>
                    confirm(`Remove ${member.username} from this lot?`) && send("DELETE", member)
                  }
                >
                  Remove
                </button>
              </li>
            ))}
          </ul>
        )}
      </When>
      <Problem message={action.error} />
      <Invitations api={api} />
      <h3 class="ruled">Add an account by name</h3>
      <Form submit="Add member" onSubmit={add}>
        <Field label="Username">
          <input name="username" required autocomplete="off" />
        </Field>
        {session.isSiteAdmin && (
          <Field label="Password, for a new account">
            <input name="password" type="password" autocomplete="new-password" />
          </Field>
        )}
        <RoleField label="Role" />
      </Form>
    </section>
  );
}
