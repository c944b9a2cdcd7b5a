"""Chromium, driven as a person would use the pages."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.needs import program

_QUIET = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium_page(**options):
    """Fails afterwards if any script on the page threw."""
    executable = program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=_QUIET)
        page = browser.new_page(**({"viewport": {"width": 1440, "height": 900}} | options))
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        browser.close()
    assert not errors


def sign_in(page, url, username, password):
    page.goto(url)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


class Stage:
    """The editor's drawing, addressed in its own units: a frame's pixels, or a plan's metres."""

    def __init__(self, page, name="The"):
        self.mouse, self.svg = page.mouse, page.get_by_role("application", name=name)

    def on_screen(self, spot):
        script = """async (svg, [x, y]) => {
          await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
          const shown = new DOMPoint(x, y).matrixTransform(svg.getScreenCTM());
          return [shown.x, shown.y];
        }"""
        return self.svg.evaluate(script, [float(value) for value in spot])

    def click(self, spot):
        self.mouse.click(*self.on_screen(spot))

    def drag(self, start, end):
        self.mouse.move(*self.on_screen(start))
        self.mouse.down()
        self.mouse.move(*self.on_screen(end), steps=5)
        self.mouse.up()
