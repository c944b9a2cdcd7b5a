import { useState } from "preact/hooks";
import { call, getAll, MANAGE } from "../api";
import { Field, Form } from "../components/Form";
import { Problem, Secret, When } from "../components/feedback";
import { dateTime } from "../format";
import { useAction, useLoaded, useTitle } from "../hooks";

interface Token {
  key: number;
  name: string;
  created_at: string;
  token?: string;
}

const TOKENS = `${MANAGE}/tokens/`;

export function Tokens() {
  useTitle("API tokens");
  const tokens = useLoaded(TOKENS, getAll<Token>);
  const [made, setMade] = useState<Token>();
  const action = useAction();
  const create = (values: object) =>
    call<Token>("POST", TOKENS, values).then(setMade).then(tokens.reload);
  const revoke = (token: Token) =>
    action.run(() => call("DELETE", `${TOKENS}${token.key}/`).then(tokens.reload));
  return (
    <>
      <h1>API tokens</h1>
      <section class="card stack">
        <p class="muted">
          A token lets a program do whatever you may. Send it as{" "}
          <code>Authorization: Bearer …</code>
        </p>
        <Form submit="Make token" onSubmit={create}>
          <Field label="What it is for">
            <input name="name" required maxLength={120} />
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
                  <span class="muted">{dateTime(token.created_at)}</span>
                  <button type="button" onClick={() => revoke(token)}>
                    Revoke
                  </button>
                </li>
              ))}
            </ul>
          )}
        </When>
      </section>
    </>
  );
}
