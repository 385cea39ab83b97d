"""Make docs/inbox.png from the demo: `scripts/uv run scripts/screenshot.py`. It needs Chromium on PATH."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parents[1] / "docs/inbox.png"
DEMO = [sys.executable, "-m", "insights.site", "serve", "--demo", "--no-browser", "--port", "0"]
WIDTH = 1240  # the page at its widest, with its margins
SCALE = 1.5  # sharp on a dense screen, and still a small file
ROWS = 4


def photograph(address: str, chromium: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(device_scale_factor=SCALE, viewport={"width": WIDTH, "height": WIDTH})
        page.goto(address)
        page.locator("[data-refresh]").wait_for(state="detached")
        bottom = (
            page.locator(".insight-row").nth(ROWS - 1).evaluate("row => row.getBoundingClientRect().bottom")
        )
        page.screenshot(path=PICTURE, clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom})


def main() -> None:
    browser = shutil.which("chromium") or shutil.which("chromium-headless-shell")
    chromium = browser or sys.exit("chromium is not on PATH.")
    with subprocess.Popen(DEMO, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            addresses = (
                found[0] for line in server.stdout or () if (found := re.search(r"http://\S+", line))
            )
            photograph(next(addresses, None) or sys.exit("The demo did not start."), chromium)
        finally:
            server.terminate()
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
