import type { Trouble } from "../cameras/types";
import { label } from "../format";
import type { Camera } from "../types";
import { Age, Badge, type Tone } from "./feedback";

const TONES: Record<Camera["status"], Tone> = {
  live: "good",
  faulty: "bad",
  silent: "warn",
  waiting: "plain",
  disabled: "plain",
};

export function CameraStatus({ camera }: { camera: Camera & { trouble?: Trouble } }) {
  const { status, trouble } = camera;
  return (
    <span class="row muted">
      <Badge tone={trouble ? "bad" : TONES[status]}>{label(trouble || status)}</Badge>
      {camera.fault ||
        (status === "silent" && camera.last_frame_at && (
          <span>
            Last frame <Age since={camera.last_frame_at} />
          </span>
        ))}
    </span>
  );
}
