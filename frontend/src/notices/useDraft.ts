import { useState } from "preact/hooks";
import { call } from "../api";
import { useAction } from "../hooks";

/** Settings as they are being edited. Only what was changed is sent. */
export function useDraft<T extends object>(url: string, stored: T, reload: () => Promise<void>) {
  const [changes, setChanges] = useState<Partial<T>>();
  const [wasSent, setWasSent] = useState(false);
  const action = useAction();
  return {
    ...action,
    draft: { ...stored, ...changes },
    isSaved: wasSent && !changes,
    change: (more: Partial<T>) => setChanges((old) => ({ ...old, ...more })),
    save(event: Event, always: Partial<T> = {}) {
      event.preventDefault();
      action.run(async () => {
        await call("PATCH", url, { ...always, ...changes }).then(reload);
        setChanges((latest) => (latest === changes ? undefined : latest));
        setWasSent(true);
      });
    },
  };
}
