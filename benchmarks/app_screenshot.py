"""Saves the README's picture of the app, on the synthetic example.

Usage: python -m benchmarks.app_screenshot
"""

from pathlib import Path

from benchmarks.app import blank_page, running_app

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "app.png"

with blank_page(scale=1.5) as page, running_app(page):
    page.get_by_role("button", name="Try the synthetic example").click()
    page.get_by_role("link", name="Next: Describe").click()
    page.get_by_role("link", name="Next: Check").click()
    page.get_by_role("textbox", name="Score").fill("55")
    page.wait_for_selector("output strong")
    page.wait_for_selector(".rates")
    page.mouse.move(0, 0)
    page.screenshot(path=PICTURE)
