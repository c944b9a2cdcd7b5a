import { useState } from "preact/hooks";
import { call, getAll, MANAGE } from "../api";
import { Field, Form } from "../components/Form";
import { Badge, Problem, When } from "../components/feedback";
import { useAction, useLoaded } from "../hooks";
import { session } from "../session";

interface Account {
  key: number;
  username: string;
  is_active: boolean;
  is_site_admin: boolean;
}

const USERS = `${MANAGE}/users/`;

const NewPassword = ({ label, name }: { label: string; name: string }) => (
  <Field label={label}>
    <input name={name} type="password" required minLength={10} autocomplete="new-password" />
  </Field>
);

export function PasswordForm() {
  const [isChanged, setChanged] = useState(false);
  async function change(values: object) {
    setChanged(false);
    await call("PUT", `${MANAGE}/password/`, values);
    setChanged(true);
  }
  return (
    <section class="card stack">
      <h2>Your password</h2>
      <Form submit="Change password" onSubmit={change}>
        <Field label="Current password">
          <input name="old_password" type="password" required autocomplete="current-password" />
        </Field>
        <NewPassword label="New password" name="new_password" />
      </Form>
      <p class="muted" role="status">
        {isChanged && <b>Changed. </b>}A change signs out your other browsers. Tokens work until you
        revoke them.
      </p>
    </section>
  );
}

export function Accounts() {
  const accounts = useLoaded(USERS, getAll<Account>);
  const [resetting, setResetting] = useState<number>();
  const action = useAction();
  const change = (key: number, fields: object) =>
    call("PATCH", `${USERS}${key}/`, fields).then(accounts.reload);
  return (
    <section class="card stack">
      <h2>Accounts</h2>
      <p class="muted">A deactivated account is signed out at once, and its tokens stop working.</p>
      <When loaded={accounts}>
        {(all) => (
          <ul class="list">
            {all.map(({ key, username, is_active, is_site_admin }) => (
              <li key={key} class="stack">
                <div class="row">
                  <span class="grow">
                    <b>{username}</b> {is_site_admin && <Badge>Site administrator</Badge>}{" "}
                    {!is_active && <Badge tone="warn">Deactivated</Badge>}
                  </span>
                  {username !== session.username && (
                    <>
                      <button
                        type="button"
                        aria-expanded={key === resetting}
                        onClick={() => setResetting(key === resetting ? undefined : key)}
                      >
                        Reset password
                      </button>
                      <button
                        type="button"
                        onClick={() => action.run(() => change(key, { is_active: !is_active }))}
                      >
                        {is_active ? "Deactivate" : "Activate"}
                      </button>
                    </>
                  )}
                </div>
                {key === resetting && (
                  <Form
                    submit="Set password"
                    onSubmit={(values) => change(key, values).then(() => setResetting(undefined))}
                  >
                    <NewPassword label={`Password for ${username}`} name="password" />
                  </Form>
                )}
              </li>
            ))}
          </ul>
        )}
      </When>
      <Problem message={action.error} />
    </section>
  );
}
