"""What the dashboard's tests share: a small town, and the ways around a result page."""

import numpy as np
from playwright.sync_api import expect

from tests.service.jobs import as_csv


def town():
    """100 homes on a grid, dearer in the north. Every tenth has no price."""
    rng, rows = np.random.default_rng(0), []
    for home in range(100):
        north, east, area = home // 10, home % 10, rng.integers(50, 150)
        price = round(area * (4000 if north >= 5 else 2000) * rng.lognormal(0, 0.03))
        rows.append([f"h{home}", 47 + north / 100, 8 + east / 100, area, price if home % 10 else ""])
    return as_csv(["id", "lat", "lon", "area", "price"], rows)


def as_file(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def part(page, title):
    return page.get_by_role("region", name=title, exact=True)


def settle(page):
    expect(part(page, "Nodes")).to_have_attribute("aria-busy", "false")
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    assert page.locator(".note.bad").all_inner_texts() == []


def open_result(page, url, job):
    page.goto(f"{url}/#/jobs/{job['id']}")
    expect(page.locator(".facts").last).to_contain_text(job["id"])
    settle(page)


def color_by(page, label):
    page.get_by_label("Color by").select_option(label=label)
    settle(page)
    return part(page, "Nodes").locator(".legend")


def point_at(page, x, y):
    """Move the mouse to a place in the units of the nodes' axes, and return where that is on the screen."""
    (west, east), (south, north) = page.locator(".dots .axes").evaluate(
        "({layout}) => [layout.xaxis.range, layout.yaxis.range]"
    )
    page.locator("canvas").scroll_into_view_if_needed()
    box = page.locator("canvas").bounding_box()
    left = box["x"] + box["width"] * (x - west) / (east - west)
    top = box["y"] + box["height"] * (north - y) / (north - south)
    page.mouse.move(left, top)
    return left, top


def color_at(page, x, y):
    return page.locator("canvas").evaluate(
        """(canvas, [left, top]) => {
            const box = canvas.getBoundingClientRect();
            return [...canvas.getContext("2d").getImageData(left - box.x, top - box.y, 1, 1).data];
        }""",
        point_at(page, x, y),
    )


def predict(page):
    form = part(page, "Score a new node")
    form.get_by_role("button", name="Predict").click()
    return form.get_by_role("status")


def download(page, label):
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as started:
        page.get_by_role("link", name=label).click()
    page.keyboard.press("Escape")
    return started.value.path().read_text()
