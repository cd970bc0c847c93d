"""Real Chromium, and the review page in it as a person would use it. The fixture `tab` is in conftest.py."""

import shutil
from contextlib import contextmanager

NAMES = ["chromium", "chromium-browser", "google-chrome"]
OPTIONS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def find_chromium():
    return next(filter(None, map(shutil.which, NAMES)), None)


@contextmanager
def launched(program):
    from playwright.sync_api import sync_playwright  # deferred: few tests need it

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=OPTIONS) as chromium:
        yield chromium


@contextmanager
def new_tab(chromium):
    """A tab with empty storage and no network. A script's error in it fails the test."""
    errors = []
    with chromium.new_context(offline=True, viewport={"width": 1400, "height": 900}) as context:
        context.on("weberror", lambda event: errors.append(event.error))
        yield context.new_page()
    assert not errors


class ReviewPage:
    """The review.html of a folder of results, opened in `tab`."""

    def __init__(self, tab, folder):
        self.tab = tab
        self.folder = folder
        tab.goto((folder / "review.html").as_uri())

    def names(self):
        """Of the cards that are on view, in order."""
        return self.tab.locator(".card h3").all_text_contents()

    def left_out(self):
        return self.tab.locator(".card.left-out h3").all_text_contents()

    def card(self, name):
        """It is searched for if it is not on view."""
        if name not in self.names():
            self.tab.fill("#search", name)
        return self.tab.locator(".card").nth(self.names().index(name))

    def leave_out(self, name, reason=None):
        self.card(name).get_by_role("button", name="Leave out").click()
        self._give(reason)

    def take_back(self, name):
        self.card(name).get_by_role("button", name="Take back").click()

    def relabel(self, name, taxon, reason=None):
        field = self.card(name).locator(".taxon")
        field.click()
        field.fill(taxon)
        field.press("Enter")
        self._give(reason)

    def _give(self, reason):
        if reason is not None:
            field = self.tab.locator("#details .reason").last
            field.fill(reason)
            field.press("Enter")

    def save(self, path=None):
        """Download the sheet, and put it where the next run finds it, or at `path`."""
        with self.tab.expect_download() as download:
            self.tab.click("#save")
        path = path or self.folder / download.value.suggested_filename
        download.value.save_as(path)
        return path
