"""Runs axe on what a page shows now."""

from pathlib import Path

from tests.support.needs import need

_AXE = Path(__file__).parents[2] / "frontend/node_modules/axe-core/axe.min.js"
_OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def faults_of(page):
    """axe's violations in light and dark, and whether the page is wider than its window."""
    need(_AXE.exists(), "needs axe-core: run npm ci in frontend/")
    if not page.evaluate("'axe' in window"):
        page.evaluate(_AXE.read_text())  # A script tag would break the content security policy.
    faults = ["the page scrolls sideways"] if page.evaluate(_OVERFLOW) > 0 else []
    for scheme, options in (("dark", {"runOnly": ["color-contrast"]}), ("light", {})):
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        page.evaluate("new Promise(requestAnimationFrame)")  # Scripts hear of it with a frame.
        options |= {"resultTypes": ["violations"]}
        found = page.evaluate("async (o) => (await axe.run(o)).violations", options)
        faults += [f"{scheme}: {v['id']}: {v['nodes'][0]['html'][:200]}" for v in found]
    return faults
