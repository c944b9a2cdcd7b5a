"""Each page in Chromium, from its address until the last of its content has been drawn."""

from collections.abc import Iterator

import psutil
from playwright.sync_api import Page

from benchmarks.everything.measuring import Meter, Row, attempted
from benchmarks.everything.world import World
from tests.support.browser import chromium_page, sign_in
from tests.support.site import PASSWORD, USERNAME

_TABS = "alerts", "history", "accuracy", "label", "import", "model", "setup", "webhooks", "activity"
# By address: whether it shows more at a larger size.
PAGES = {
    "/accounts/login/": False,
    **dict.fromkeys(("/tokens/", "/apps/", "/api/docs/", "/p/main/sign/"), False),
    **dict.fromkeys(("/", "/status/", "/notifications/", "/p/main/"), True),
    **dict.fromkeys(("/lots/main/", *(f"/lots/main/{tab}/" for tab in _TABS)), True),
    **dict.fromkeys((f"/lots/wide/{tab}/" for tab in ("editor", "calibration", "plan")), True),
}
# Clocks on a page change only text, which is not watched.
_WATCH = """
let waiting = 0, drawn = 0, changed = 0, stirred = 0;
const stir = () => {
  changed = stirred = performance.now();
  requestAnimationFrame(() => setTimeout(() => { drawn = performance.now(); }));
};
const plainFetch = fetch;
window.fetch = (...given) => {
  waiting++;
  return plainFetch(...given).finally(() => { waiting--; stirred = performance.now(); });
};
new MutationObserver(stir).observe(document, { childList: true, subtree: true });
document.addEventListener("load", stir, true);
const isLoading = (image) => !image.complete && image.getBoundingClientRect().top < innerHeight;
const isBusy = () =>
  waiting || drawn < changed || performance.now() - stirred < 150 ||
  [...document.images].some(isLoading) || document.body.innerText.includes("Loading");
window.whenDrawn = async () => {
  while (isBusy()) {
    if (performance.now() > 15000) throw new Error("it never came to rest");
    await new Promise((go) => setTimeout(go, 25));
  }
  return drawn;
};
"""


def pages(world: World) -> Iterator[Row]:
    """Processor time and memory are the browser's."""
    others = set(psutil.Process().children())
    with chromium_page() as page:
        meter = Meter(lambda: [p.pid for p in set(psutil.Process().children()) - others])
        sign_in(page, f"{world.site.url}/tokens/", USERNAME, PASSWORD)
        page.add_init_script(f"{{{_WATCH}}}")
        for path, grows in PAGES.items():
            name = path + " (baseline)" * ("login" in path)
            # A first visit is slower, and would pass for growth where none is allowed.
            for _ in range(1 if grows and world.inputs.size > 1 else 2):
                yield attempted(Row("page", name, grows), _open, page, meter, world.site.url, path)


def _open(row: Row, page: Page, meter: Meter, site: str, path: str) -> None:
    page.goto(f"{site}/livez")  # From a blank page, Chromium would first start a process.
    with meter.measuring(row):
        page.goto(site + path)
        drawn_ms = page.evaluate("whenDrawn()")
    row.ms, text = drawn_ms, page.locator("body").inner_text()
    assert text and "no such page" not in text, f"{path}: {text}"
