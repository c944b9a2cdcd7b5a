"""Times the editor in Chromium with 1,000 slots: each gesture's frames, a reading and a save."""

from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from playwright.sync_api import Page, expect

from benchmarks.common import Stopwatch, print_table
from occupancy.vision.outlines import box_outline
from tests.support import lot
from tests.support.browser import Stage, chromium_page, sign_in
from tests.support.site import PASSWORD, USERNAME, running_site

_COLUMNS, _ROWS = 50, 20
# One event for each frame drawn, as a mouse gives them.
_GESTURE = """async (svg, [kind, clientX, clientY]) => {
  const times = [];
  for (let step = 1; step <= 120; step++) {
    const swing = 60 * Math.sin(step * Math.PI / 30);
    const at = { clientX, clientY, bubbles: true, pointerId: 1 };
    svg.dispatchEvent(kind === "wheel"
      ? new WheelEvent(kind, { ...at, deltaY: step <= 60 ? -20 : 20 })
      : new PointerEvent(kind, { ...at, clientX: clientX + swing, clientY: clientY + swing / 2 }));
    times.push(await new Promise(requestAnimationFrame));
  }
  return times;
}"""


def _layout() -> dict[str, Any]:
    cells = (box_outline(x, y, x + 1, y + 0.9) for y in range(_ROWS) for x in range(_COLUMNS))
    polygons = ((cell / (_COLUMNS, _ROWS)).tolist() for cell in cells)
    return {"slots": [{"id": number, "polygon": p} for number, p in enumerate(polygons, 1)]}


def timings(page: Page) -> Iterator[tuple[str, float, float]]:
    stage, cell = Stage(page), np.array([lot.WIDTH / _COLUMNS, lot.HEIGHT / _ROWS])
    reading = page.get_by_role("region", name="Live reading")
    expect(reading).to_contain_text("1,000 slots:")

    def frames_ms(kind: str, spot: Any) -> tuple[float, float]:
        at = stage.on_screen(spot)
        page.mouse.move(*at)
        page.mouse.down()
        gaps = np.diff(stage.svg.evaluate(_GESTURE, [kind, *at]))
        page.mouse.up()
        return float(np.median(gaps)), float(np.percentile(gaps, 95))

    corner, middle = cell * (25, 10), cell * (25.5, 10.45)
    yield "Pan, a frame", *frames_ms("pointermove", middle)
    yield "Zoom, a frame", *frames_ms("wheel", middle)
    stage.svg.press("Escape")
    stage.click(middle)
    yield "Drag a corner, a frame", *frames_ms("pointermove", corner)
    stage.svg.press("Control+a")
    yield "Drag all slots, a frame", *frames_ms("pointermove", middle)
    previews, saves = Stopwatch(), Stopwatch()
    for _ in range(10):
        with previews, page.expect_response("**/preview/"):
            stage.svg.press("ArrowLeft")
        with saves:
            page.keyboard.press("Control+s")
            page.get_by_text("Saved", exact=True).wait_for()
        page.wait_for_timeout(1500)
    yield "From a change to its reading", previews.median_ms, np.nan
    yield "Save all slots", saves.median_ms, np.nan


def main() -> None:
    with (
        TemporaryDirectory() as folder,
        redirect_stdout(None),
        running_site(Path(folder), "embedded") as site,
        chromium_page() as page,
    ):
        push = site.add_lot("large")
        site.call("PUT", "lots/large/viewpoints/1/layout", _layout())
        push(lot.frame())
        sign_in(page, f"{site.url}/lots/large/editor/", USERNAME, PASSWORD)
        rows = [(name, *(f"{t:.0f}".replace("nan", "") for t in ms)) for name, *ms in timings(page)]
    print_table(("", "Median ms", "95th percentile"), rows)


if __name__ == "__main__":
    main()
