import { Badge } from "../components/feedback";
import { label } from "../format";
import type { TestResult } from "./types";

const ADVICE: Record<string, string> = {
  name: "Check the spelling, or use the camera's IP address.",
  connection:
    "Check the port, and that the server can reach the camera's network. Behind NAT, use the relay.",
  "sign-in": "Some cameras need a separate account for streams, or have them turned off at first.",
  path: "Choose the maker for its usual path, or look in the camera's manual.",
  decoding: "Set the camera to JPEG, H.264 or H.265, with a keyframe at least every 10 seconds.",
};

export function TestOutcome({ result, hasSteps }: { result: TestResult; hasSteps: boolean }) {
  const steps = Object.keys(ADVICE);
  const failed = result.step ? steps.indexOf(result.step) : steps.length;
  return (
    <div class={`notice stack ${result.ok ? "good" : "bad"}`} role="status">
      {hasSteps && (
        <span class="row">
          {steps.map((step, index) => (
            <Badge key={step} tone={index < failed ? "good" : index === failed ? "bad" : "plain"}>
              {index < failed && "✓ "}
              {label(step)}
              {index === failed && " failed"}
            </Badge>
          ))}
        </span>
      )}
      <p>
        <b>{result.detail}</b> {hasSteps && ADVICE[result.step ?? ""]}
      </p>
      {result.frame && (
        <figure class="test-frame">
          <img src={result.frame} alt="What the camera sent" />
        </figure>
      )}
    </div>
  );
}
