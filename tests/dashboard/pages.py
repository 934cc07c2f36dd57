"""What the dashboard's tests share: a small town, and the ways around a result page."""

import numpy as np
from playwright.sync_api import expect

from tests.service.jobs import as_csv, ended, fit, uploads

DROP = """(zone, [name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    zone.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def town():
    """100 homes on a grid, dearer in the north. Every tenth has no price."""
    rng, rows = np.random.default_rng(0), []
    for home in range(100):
        north, east, area = home // 10, home % 10, rng.integers(50, 150)
        price = round(area * (4000 if north >= 5 else 2000) * rng.lognormal(0, 0.03))
        rows.append([f"h{home}", 47 + north / 100, 8 + east / 100, area, price if home % 10 else ""])
    return as_csv(["id", "lat", "lon", "area", "price"], rows)


def town_job(client, **spec):
    graph = {"latitude": "lat", "longitude": "lon", "k": 4}
    return fit(client, uploads(client, table=town()) | {"graph": graph, "target": "price"} | spec)


def drop(page, noun, name, text):
    page.get_by_text(f"Drop the {noun} here").evaluate(DROP, [name, text])


def pick(page, noun, name, text):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label(f"File of the {noun}").set_input_files(file)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def field(page, label):
    return page.get_by_label(label, exact=True)


def shown_job(page, client, other_than=None):
    page.wait_for_url(lambda url: "#/jobs/" in url and str(other_than) not in url)
    return ended(client, {"id": page.url.rpartition("/")[2].partition("?")[0]})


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


def place_of(page, x, y):
    """Where a place in the units of the nodes' axes is on the screen."""
    (west, east), (south, north) = page.locator(".dots .axes").evaluate(
        "({layout}) => [layout.xaxis.range, layout.yaxis.range]"
    )
    page.locator("canvas").scroll_into_view_if_needed()
    box = page.locator("canvas").bounding_box()
    return box["x"] + box["width"] * (x - west) / (east - west), box["y"] + box["height"] * (north - y) / (
        north - south
    )


def color_at(page, x, y):
    return page.locator("canvas").evaluate(
        """(canvas, [left, top]) => {
            const box = canvas.getBoundingClientRect();
            const [x, y] = [left - box.x, top - box.y].map((each) => each * devicePixelRatio);
            return [...canvas.getContext("2d").getImageData(x, y, 1, 1).data];
        }""",
        place_of(page, x, y),
    )


def predict(page):
    press(page, "Predict")
    return part(page, "Score a new row").locator(".answer")


def download(page, label):
    """Its name and its text."""
    press(page, "Download")
    with page.expect_download() as started:
        page.get_by_role("link", name=label).click()
    page.keyboard.press("Escape")
    return started.value.suggested_filename, started.value.path().read_text()
