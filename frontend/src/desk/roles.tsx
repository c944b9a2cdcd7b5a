import { Field } from "../components/Form";
import { label } from "../format";

export const ROLE_OPTIONS = ["viewer", "manager", "admin"].map(
  (role) => [role, label(role)] as const,
);

export const RoleField = (props: { label: string }) => (
  <Field {...props}>
    <select name="role">
      {ROLE_OPTIONS.map(([role, text]) => (
        <option key={role} value={role}>
          {text}
        </option>
      ))}
    </select>
  </Field>
);
