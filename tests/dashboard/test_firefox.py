"""Dropping, touch and the address in conda-forge's Firefox, which Playwright cannot drive."""

from contextlib import suppress

import pytest
from selenium import webdriver
from selenium.common import TimeoutException
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.support.ui import Select, WebDriverWait

from app.config import Settings
from app.local import programs
from tests.dashboard.pages import DROP, town
from tests.service.jobs import as_csv, fit, uploads

pytestmark = pytest.mark.thorough

PLACE = """const [x, y] = arguments, box = document.querySelector("canvas").getBoundingClientRect();
    const { xaxis, yaxis } = document.querySelector(".axes").layout;
    const share = (value, [low, high]) => (value - low) / (high - low);
    return [box.x + box.width * share(x, xaxis.range), box.bottom - box.height * share(y, yaxis.range)];"""


@pytest.fixture(scope="module")
def firefox():
    folder = programs.install("firefox", ["firefox", "geckodriver"], Settings())
    options = webdriver.FirefoxOptions()
    options.binary_location = str(folder / "FirefoxApp/firefox")
    options.add_argument("--headless")
    options.set_preference("dom.w3c_touch_events.enabled", 1)
    options.set_preference("layout.css.prefers-color-scheme.content-override", 0)
    with webdriver.Firefox(options, webdriver.FirefoxService(str(folder / "geckodriver"))) as browser:
        browser.set_window_size(1280, 1100)
        browser.implicitly_wait(60)
        yield browser


def find(firefox, selector):
    return firefox.find_element("css selector", selector)


def labeled(firefox, label):
    return firefox.find_element("xpath", f"//*[@id=//label[.='{label}']/@for]")


def wait_for(firefox, text):
    with suppress(TimeoutException):
        WebDriverWait(firefox, 20, 0.05).until(lambda _: text in find(firefox, "main").text)
    assert text in find(firefox, "main").text


def test_from_a_dropped_file_to_a_tapped_node_that_the_address_keeps(firefox, stack):
    firefox.get(f"{stack.url}/#/new")
    firefox.execute_script(f"({DROP})(...arguments)", find(firefox, ".drop"), ["town.csv", town()])
    labeled(firefox, "Name of the job").send_keys(" in Firefox")
    firefox.refresh()
    find(firefox, "main button.primary").click()
    wait_for(firefox, "100 nodes on their coordinates")
    find(firefox, ".nodes[aria-busy=false]")
    assert find(firefox, "h1").text == "town in Firefox"

    finger = ActionBuilder(firefox, mouse=PointerInput("touch", "finger"))
    finger.pointer_action.move_to_location(*map(round, firefox.execute_script(PLACE, 8.03, 47.08)))
    finger.pointer_action.pointer_down().pointer_up()
    finger.perform()
    wait_for(firefox, "Node h83")
    Select(labeled(firefox, "Color by")).select_by_visible_text("Support")
    wait_for(firefox, "inferred")
    firefox.refresh()
    wait_for(firefox, "Node h83")
    assert labeled(firefox, "Color by").get_property("value") == "Support"
    assert find(firefox, ".nodes").value_of_css_property("background-color") == "rgb(26, 33, 41)"


def test_dates_are_on_the_axis(firefox, stack, client):
    table = as_csv(["day", "v"], [[f"2024-03-{day:02}", day / 7] for day in range(1, 29)])
    job = fit(client, uploads(client, table=table) | {"graph": {"time": "day"}, "target": "v"})
    firefox.get(f"{stack.url}/#/jobs/{job['id']}?node=2024-03-09")
    wait_for(firefox, "Node 2024-03-09")
    assert "Mar" in find(firefox, ".axes .xtick").text
    assert find(firefox, ".ring").is_displayed()
