import { useState } from "preact/hooks";
import { call, getAll, MANAGE } from "../api";
import { Field, Form } from "../components/Form";
import { Age, Badge, Problem, Secret, When } from "../components/feedback";
import { Accounts, PasswordForm } from "../desk/Accounts";
import { dateTime } from "../format";
import { useAction, useLoaded, useTitle } from "../hooks";
import { session } from "../session";

interface Token {
  key: number;
  name: string;
  created_at: string;
  expires_at: string | null;
  last_used_at: string | null;
  token?: string;
}

const TOKENS = `${MANAGE}/tokens/`;

export function Account() {
  useTitle("Account");
  return (
    <>
      <h1>Account</h1>
      <Tokens />
      <PasswordForm />
      {session.isSiteAdmin && <Accounts />}
    </>
  );
}

function Tokens() {
  const tokens = useLoaded(TOKENS, getAll<Token>);
  const [made, setMade] = useState<Token>();
  const action = useAction();
  const create = ({ name, days }: Record<string, string>) =>
    call<Token>("POST", TOKENS, { name, days: days || null })
      .then(setMade)
      .then(tokens.reload);
  async function revoke({ key, name }: Token) {
    if (!confirm(`Revoke ${name}? Whatever uses it stops working at once.`)) return;
    await call("DELETE", `${TOKENS}${key}/`).then(tokens.reload);
    if (key === made?.key) setMade(undefined);
  }
  return (
    <section class="card stack">
      <h2>API tokens</h2>
      <p class="muted">
        A token lets a program do whatever you may. Send it as <code>Authorization: Bearer …</code>
      </p>
      <Form submit="Make token" onSubmit={create}>
        <Field label="What it is for">
          <input name="name" required maxLength={120} />
        </Field>
        <Field label="Expires">
          <select name="days">
            <option value="">Never</option>
            <option value="30">In 30 days</option>
            <option value="90">In 90 days</option>
            <option value="365">In a year</option>
          </select>
        </Field>
      </Form>
      {made?.token && <Secret value={made.token}>Copy it now. It is not shown again.</Secret>}
      <Problem message={action.error} />
      <When loaded={tokens}>
        {(all) => (
          <ul class="list">
            {all.map((token) => (
              <li key={token.key} class="row">
                <b class="grow">{token.name}</b>
                <span class="muted">
                  Made {dateTime(token.created_at)},{" "}
                  {token.last_used_at ? (
                    <>
                      last used <Age since={token.last_used_at} />
                    </>
                  ) : (
                    "no use recorded"
                  )}
                </span>
                {token.expires_at &&
                  (new Date(token.expires_at) < new Date() ? (
                    <Badge tone="warn">Expired</Badge>
                  ) : (
                    <Badge>Until {dateTime(token.expires_at)}</Badge>
                  ))}
                <button type="button" onClick={() => action.run(() => revoke(token))}>
                  Revoke
                </button>
              </li>
            ))}
          </ul>
        )}
      </When>
    </section>
  );
}
