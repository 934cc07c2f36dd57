"""Reading a result in the dashboard, as a person would."""

import math
import re

import pytest
from playwright.sync_api import expect

from tests.dashboard.pages import (
    color_at,
    color_by,
    download,
    drop,
    field,
    open_result,
    part,
    pick,
    place_of,
    predict,
    press,
    settle,
    shown_job,
    town_job,
)
from tests.service import jobs
from tests.service.jobs import CHAIN, as_csv, ended, fit, items, ok, submit, uploads


def test_a_node_is_chosen_by_mouse_finger_keys_and_id_and_the_address_keeps_it(page, stack, client, refusals):
    refusals.add(404)
    job = town_job(client, features=["area"], transform="log", **{"lambda": [0.01, 0.1]})
    open_result(page, stack.url, job)
    node = part(page, "Node")
    page.mouse.click(*place_of(page, 8.03, 47.08))
    price = ok(client.get(f"/v1/jobs/{job['id']}/nodes/h83"))["prediction"]
    expect(page.locator(".tip")).to_have_text(f"Node h83Prediction: {price:,.0f}")
    expect(node).to_contain_text(re.compile(f"Node h83 · Labeled.*{price:,.0f}Label: "))
    expect(node.get_by_role("group", name="Explanation")).to_contain_text(re.compile(r"location\+\d+%"))
    page.keyboard.press("ArrowDown")
    expect(node).to_contain_text("Node h73")
    page.touchscreen.tap(*place_of(page, 8.0, 47.02))
    expect(node).to_contain_text(re.compile("Node h20 · Inferred.*Label: none"))
    field(page, "Find a node").fill("H9")
    page.keyboard.press("Enter")
    press(page, "h95")
    color_by(page, "Cluster")
    page.get_by_role("slider").press("ArrowLeft")
    expect(page).to_have_url(re.compile(r"\?step=0&node=h95&color=Cluster$"))

    page.reload()
    settle(page)
    expect(node).to_contain_text("Node h95")
    expect(page.locator(".ring")).to_be_visible()
    expect(field(page, "Color by")).to_have_value("Cluster")
    expect(page.locator(".tiles")).to_contain_text("Step 0, of 0 to 1")


def test_a_new_row_is_scored_and_no_answer_goes_stale(page, stack, client, refusals):
    refusals.add(422)
    job = town_job(client, features=["area"], **{"lambda": [1, 10]})
    open_result(page, stack.url, job)
    page.mouse.click(*place_of(page, 8.03, 47.08))
    press(page, "Score a new row here")
    field(page, "area").fill("large")
    answer = predict(page)
    expect(field(page, "area")).to_have_accessible_description(re.compile("^'large'"))
    field(page, "area").fill("900")
    [new] = ok(jobs.predict(client, job, {"values": {"lat": 47.08, "lon": 8.03, "area": 900}}))["predictions"]
    expect(predict(page)).to_contain_text(f"{new['prediction']:,.0f}A value lies outside the range")
    field(page, "area").fill("90")
    expect(answer).to_be_empty()
    expect(predict(page)).to_contain_text("Predicted price")
    page.get_by_role("slider").press("ArrowLeft")
    expect(answer).to_be_empty()


def test_the_slider_moves_every_part_or_none_and_zooming_moves_the_dots(page, stack, client, refusals):
    refusals.add("ERR_FAILED")
    job = town_job(client, name="town", **{"lambda": [0, 1e9]})
    open_result(page, stack.url, job)
    page.route("**/layout/values*", lambda route: route.abort(), times=1)
    page.get_by_role("slider").press("ArrowLeft")
    expect(page.get_by_role("alert").first).to_contain_text("does not answer")
    expect(page.get_by_role("slider")).to_have_value("1")
    expect(part(page, "Clusters")).to_contain_text("1 to 1 of 1")
    assert color_at(page, 8.01, 47.01) == color_at(page, 8.08, 47.08)

    press(page, "Try again")
    settle(page)
    expect(part(page, "Clusters")).to_contain_text(
        f"1 to 10 of {items(client, job, 'path')[0]['n_clusters']}"
    )
    press(page, "Smaller")
    expect(part(page, "Clusters")).to_contain_text("11 to 20")
    cheap = color_at(page, 8.01, 47.01)
    assert cheap != color_at(page, 8.08, 47.08)
    nodes = client.get(f"/v1/jobs/{job['id']}/nodes", params={"format": "csv", "step": 0})
    assert download(page, "Nodes as CSV") == ("town-nodes-step0.csv", nodes.text)

    before = place_of(page, 8.01, 47.01)
    page.mouse.move(*place_of(page, 8.0, 47.0))
    page.mouse.down()
    page.mouse.move(*place_of(page, 8.04, 47.04))
    page.mouse.up()
    page.wait_for_function("() => document.querySelector('.axes').layout.yaxis.range[1] < 47.06")
    assert place_of(page, 8.01, 47.01) != before
    assert color_at(page, 8.01, 47.01) == cheap
    expect(page.locator(".ring")).to_be_hidden()


def test_a_series_shows_its_break_and_a_chain_its_events(page, stack, client):
    days = [
        [f"2024-0{1 + i // 20}-{1 + i % 20:02}", shop, 9 * (i >= 20) + i % 2 / 2]
        for i in range(40)
        for shop in "ab"
    ]
    spec = {"graph": {"time": "day", "series": "shop"}, "target": "v", "regions": 4}
    open_result(
        page, stack.url, fit(client, uploads(client, table=as_csv(["day", "shop", "v"], days)) | spec)
    )
    expect(part(page, "Nodes")).to_contain_text("Dashed: 1 break")
    expect(page.locator(".axes .xtick").nth(1)).to_contain_text("Jan")
    expect(part(page, "Periods").get_by_role("row").nth(1)).to_contain_text("2024-01-012024-01-20")
    field(page, "Series").select_option("b")
    settle(page)
    page.get_by_role("application").press("ArrowLeft")
    expect(part(page, "Node")).to_contain_text("Node b@2024")

    edges = as_csv(["source", "target"], [[i, i + 1] for i in range(59)])
    counts = as_csv(["id", "v"], [[i, 9 * (i in (10, 11, 40))] for i in range(60)])
    open_result(page, stack.url, fit(client, uploads(client, edges, counts) | {"group": 1}))
    expect(part(page, "Nodes")).to_contain_text("2 events")


def test_polygons_are_guessed_drawn_and_picked(page, stack, client):
    squares = [f"POLYGON (({x} 0, {x + 1} 0, {x + 1} 9, {x} 9, {x} 0))" for x in range(20)]
    table = as_csv(
        ["id", "shape", "value"], [[i, each, i // 10 + i % 2 / 9] for i, each in enumerate(squares)]
    )
    page.goto(f"{stack.url}/#/new")
    drop(page, "table", "strips.csv", table)
    field(page, "Regions or periods").fill("2")
    page.get_by_text("More options").click()
    field(page, "Lambda").fill("0.1")
    press(page, "Submit job")
    assert shown_job(page, client)["spec"]["graph"] == {"polygons": "shape", "contiguity": "queen"}
    settle(page)
    assert color_at(page, 0.5, 1) == color_at(page, 9.5, 8) != color_at(page, 10.5, 1)
    page.mouse.click(*place_of(page, 13.5, 8.5))
    expect(part(page, "Node")).to_contain_text("Node 13 ")
    assert "Polygon" in download(page, "Regions as GeoJSON")[1]


def test_a_model_is_promoted_evaluated_refitted_and_rolled_back(page, stack, client):
    def promote():
        press(page, "Promote")
        field(page, "Name of the model").fill("homes")
        press(page, "Serve this job")
        expect(page.get_by_role("link", name="Serves homes")).to_be_visible()

    first = town_job(client, transform="log", validation=True)
    open_result(page, stack.url, first)
    expect(part(page, "Against the baselines").get_by_role("row")).to_have_count(4)
    expect(page.locator(".tiles")).to_contain_text(f"Clusters{first['result']['n_clusters']}Each")
    typical = 100 * math.expm1(first["result"]["validation"]["score"] ** 0.5)
    expect(page.locator(".tiles")).to_contain_text(f"Typical error, held out±{typical:.0f}%")
    promote()
    drop(page, "new labels", "june.csv", "id,lat,lon,price\nn1,47.085,8.03,390000\nn2,47.015,8.03,210000\n")
    expect(part(page, "Evaluate")).to_contain_text("2 rows scored")
    press(page, "Refit with these rows")
    assert len(items(client, shown_job(page, client, first["id"]), "rows")) == 102
    settle(page)
    promote()
    page.get_by_role("link", name="Models", exact=True).click()
    part(page, "homes").get_by_role("button", name="Roll back").click()
    expect(part(page, "homes")).to_contain_text("Rolled back")
    assert ok(client.get("/v1/models/homes"))["job"] == first["id"]
    part(page, "homes").get_by_role("button", name="Delete").click()
    expect(part(page, "homes")).to_have_count(0)


def test_the_largest_classes_get_the_colors_also_in_the_dark(page, stack, client):
    rows = [[i, i % 5, name] for i, name in enumerate("abcdefghijkl" * 2 + "zzzzz")]
    spec = {"graph": {"columns": ["u", "v"], "k": 3}, "target": "kind", "tolerance": 0.01}
    open_result(page, stack.url, fit(client, uploads(client, table=as_csv(["u", "v", "kind"], rows)) | spec))
    expect(color_by(page, "Label")).to_have_text("zabcdefghiPaler: smaller classes")
    page.emulate_media(color_scheme="dark")
    expect(part(page, "Nodes")).to_have_css("background-color", "rgb(26, 33, 41)")
    page.emulate_media(color_scheme="light")


MEASURES = as_csv(
    ["id", "u", "v", "pet", "sick"],
    [[node, i, i * i % 7, ["cat", "dog", "eel"][i % 3], i > 5] for i, node in enumerate("aaabbbcccddd")],
)
KINDS = {
    "classes": ({"target": "pet", "features": ["u"], "shared": ["v"]}, "Own slope: eel: u", "%"),
    "margin": ({"target": "sick", "loss": "hinge"}, "Coefficient: intercept", "False"),
    "targets": ({"target": ["u", "v"], "penalty": "log", "epsilon": 0.1}, "Prediction: v", "u"),
    "smooth": ({"target": "v", "penalty": "laplacian", "lambda": [0.1, 1]}, "Label", "v"),
    "unconverged": ({"target": "v", "features": ["u"], "time_limit": 1e-9}, "Own slope: u", "v"),
}


@pytest.mark.parametrize(("spec", "coloring", "answer"), KINDS.values(), ids=KINDS)
def test_every_kind_of_result_is_shown(page, stack, client, spec, coloring, answer):
    job = ended(client, ok(submit(client, uploads(client, CHAIN, MEASURES) | spec), 202))
    open_result(page, stack.url, job)
    expect(page.locator(".badge")).to_have_text("Unconverged" if "time_limit" in spec else "Succeeded")
    expect(part(page, "Clusters")).to_have_count(int(job["result"]["n_clusters"] is not None))
    expect(color_by(page, coloring)).not_to_contain_text("None")
    field(page, "Neighbors").fill("a")
    expect(predict(page)).to_contain_text(answer)
    field(page, "Find a node").fill("b")
    page.keyboard.press("Enter")
    expect(part(page, "Node")).to_contain_text("Row 3")
    assert not re.search(r"NaN|undefined|null|\[object", page.locator("main").inner_text())


def test_users_text_stays_text(page, stack, client):
    script, bold, link = "<script>alert(1)</script>", "<b>kind</b>", '<a href="/docs">&amp;</a>'
    rows = [[f"<i>{i}</i>", i, i % 2, [link, "<b>%{y}"][i % 2], [script, "<u>no"][i % 2]] for i in range(40)]
    table = as_csv(["id", "<i>x</i>", "<br>", bold, "<s>y</s>"], rows)
    spec = {
        "graph": {"columns": ["<i>x</i>", "<br>"]},
        "target": "<s>y</s>",
        "shared": [bold],
        "name": script,
    }
    open_result(page, stack.url, fit(client, uploads(client, table=table) | spec | {"lambda": 10}))

    expect(page.get_by_role("heading", level=1)).to_have_text(script)
    expect(color_by(page, "Label")).to_have_text(f"{script}<u>no")
    expect(page.locator(".xtitle")).to_have_text("<i>x</i>")
    page.mouse.move(*place_of(page, 7, 1))
    expect(page.locator(".tip")).to_have_text("Node <i>7</i>Label: <u>no")
    effects = part(page, "Shared effects")
    expect(effects.locator("figcaption")).to_have_text(bold)
    expect(effects.locator(".xtick")).to_have_text(['<a href="/docs…', "<b>%{y}"])
    effects.locator(".point").first.hover(force=True)
    expect(effects.locator(".hovertext")).to_contain_text(link)
    markup = page.locator("main :is(script, b, i, u, s, br, svg a)")
    expect(markup).to_have_count(0)

    page.get_by_role("link", name="Jobs", exact=True).click()
    expect(page.get_by_role("link", name=script)).to_be_visible()
    expect(markup).to_have_count(0)
    page.get_by_role("link", name="New job").first.click()
    pick(page, "table", bold, table)
    expect(page.get_by_role("cell", name=bold)).to_be_visible()
    expect(markup).to_have_count(0)
