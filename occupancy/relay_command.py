"""`relay`: reads cameras on a site that the server cannot reach, and pushes their frames to it."""

import stat
import sys
import threading
import time
import tomllib
from argparse import ArgumentParser, Namespace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Self

import httpx
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)

from occupancy.fetching.addresses import (
    HTTP_SCHEMES,
    RTSP_SCHEMES,
    Credentials,
    Target,
    checked_address,
)
from occupancy.fetching.folders import newest_upload
from occupancy.fetching.http_frames import fetch_http_frame
from occupancy.fetching.outcomes import Capture, CaptureFailed, pause_after
from occupancy.fetching.rtsp_frames import fetch_rtsp_frame
from occupancy.freshness import frame_lifetime
from occupancy.stopping import stop_event
from occupancy.vision.errors import BadInput, about, describe_invalid

_PUSH_TIMEOUT_S = 30
_LONGEST_SERVER_PAUSE_S = 10


class RelayedCamera(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str = ""
    token: str = Field(pattern=r"^[!-~]+$", repr=False)
    viewpoint: int | None = None
    url: str = ""
    folder: Path | None = None
    username: SecretStr = SecretStr("")
    password: SecretStr = SecretStr("")
    verify_tls: bool = True
    interval_s: float = Field(default=30, ge=0.2, le=3600)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.url) == bool(self.folder):
            raise ValueError("give either url or folder")
        if self.url:
            checked_address(self.url, HTTP_SCHEMES + RTSP_SCHEMES)
        return self

    def capture(self, cursor: str) -> Capture | None:
        if self.folder:
            lifetime = frame_lifetime(self.interval_s)
            return newest_upload(self.folder, cursor, datetime.now(UTC), lifetime)
        credentials = Credentials(
            self.username.get_secret_value(), self.password.get_secret_value()
        )
        target = Target(self.url, credentials, self.verify_tls)
        fetch = fetch_rtsp_frame if target.url().scheme in RTSP_SCHEMES else fetch_http_frame
        return Capture(fetch(target))


class RelayConfig(BaseModel):
    model_config = ConfigDict(extra="forbid")

    server: Annotated[str, AfterValidator(lambda url: checked_address(url, HTTP_SCHEMES))]
    cameras: list[RelayedCamera] = Field(min_length=1)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "config", type=Path, help="a TOML file with the server, and each camera's address and token"
    )


def load_config(path: Path) -> RelayConfig:
    with about(path):
        try:
            return RelayConfig.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise BadInput(f"the file is not valid TOML: {error}") from None
        except ValidationError as error:
            raise BadInput(describe_invalid(error)) from None


def run(options: Namespace) -> int:
    config, stop = load_config(options.config), stop_event()
    if options.config.stat().st_mode & stat.S_IROTH:
        _say(f"warning: other users can read the secrets in {options.config}; chmod 600 it")
    for number, camera in enumerate(config.cameras, 1):
        camera.name = camera.name or f"camera {number}"
        threading.Thread(target=_relay, args=(config.server, camera, stop), daemon=True).start()
    _say(f"Relaying to {config.server}. Ctrl-C stops it.")
    stop.wait()
    return 0


def _relay(server: str, camera: RelayedCamera, stop: threading.Event) -> None:
    """No frame is kept for later: the server would take an old one for news."""
    cursor, failures, told = "", 0, ""
    headers = {"Authorization": f"Bearer {camera.token}"}
    with httpx.Client(base_url=server, headers=headers, timeout=_PUSH_TIMEOUT_S) as client:
        while not stop.is_set():
            due, news, pause_s = time.monotonic() + camera.interval_s, told, 0.0
            try:
                if captured := camera.capture(cursor):
                    news, cursor = _push(client, camera, captured.data), captured.cursor
                failures = 0
            except httpx.HTTPError as error:
                news, failures = f"the server cannot be reached: {error}", failures + 1
                pause_s = min(pause_after(failures), _LONGEST_SERVER_PAUSE_S)
            except OSError as error:
                step = error.step if isinstance(error, CaptureFailed) else "folder"
                news, failures = f"{step} failed: {error.strerror or error}", failures + 1
                pause_s = pause_after(failures)
            if news != told:
                _say(f"{datetime.now():%Y-%m-%d %H:%M:%S} {camera.name}: {(told := news)}")
            stop.wait(max(due - time.monotonic(), pause_s))


def _push(client: httpx.Client, camera: RelayedCamera, data: bytes) -> str:
    query = {} if camera.viewpoint is None else {"viewpoint": camera.viewpoint}
    response = client.post("api/v1/frames/", content=data, params=query)
    if response.status_code == httpx.codes.ACCEPTED:
        return "sending"
    try:
        return f"the server refuses its frames: {response.json()['detail']}"
    except ValueError, KeyError, TypeError:
        return f"the server answers {response.status_code}; check its address"


def _say(line: str) -> None:
    sys.stderr.write(f"{line}\n")
