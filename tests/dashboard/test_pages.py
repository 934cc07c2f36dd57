"""The dashboard, used as a person would."""

import re

import httpx
import psycopg
import pytest
from playwright.sync_api import expect
from psycopg.types.json import Jsonb

from tests.dashboard.pages import (
    as_file,
    color_at,
    color_by,
    download,
    open_result,
    part,
    point_at,
    predict,
    settle,
    town,
)
from tests.service import jobs
from tests.service.jobs import CHAIN, CHAIN_ENDS, as_csv, ended, fit, items, ok, slow_spec, submit, uploads

pytestmark = pytest.mark.usefixtures("chromium")

DROP = """(zone, text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "town.csv"));
    zone.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def shown_job(page, client):
    page.wait_for_url("**/#/jobs/*")
    return ended(client, {"id": page.url.rpartition("/")[2]})


def test_from_a_dropped_file_to_a_new_prediction(page, stack, client, refusals):
    refusals.add(422)
    page.goto(f"{stack.url}/#/new")
    page.get_by_text("Drop a table here").evaluate(DROP, town())
    expect(page.get_by_text("100 rows · 5 columns")).to_be_visible()
    page.get_by_label("Neighbors of each").fill("5000")
    page.get_by_role("button", name="Submit job").click()
    expect(page.get_by_label("Neighbors of each")).to_have_accessible_description(re.compile("1000"))
    page.get_by_label("Neighbors of each").fill("4")
    page.get_by_role("button", name="Submit job").click()

    job = shown_job(page, client)
    guessed = {"name": "town", "node": "id", "target": "price", "transform": "log", "features": ["area"]}
    assert job["spec"].items() >= guessed.items()
    assert job["spec"]["graph"] == {"latitude": "lat", "longitude": "lon", "k": 4}
    settle(page)
    expect(part(page, "Against the baselines").get_by_role("row")).to_have_count(4)
    expect(page.locator(".tiles")).to_contain_text(f"Clusters{job['result']['n_clusters']}Each")

    page.mouse.click(*point_at(page, 8.03, 47.08))
    price = ok(client.get(f"/v1/jobs/{job['id']}/nodes/h83"))["prediction"]
    expect(page.locator(".tip")).to_have_text(f"Node h83Prediction: {price:,.0f}")
    expect(page.get_by_label("lat", exact=True)).to_have_value("47.08")
    page.get_by_label("area", exact=True).fill("large")
    predict(page)
    expect(page.get_by_label("area", exact=True)).to_have_accessible_description(re.compile("'large'"))
    page.get_by_label("area", exact=True).fill("100")
    [new] = ok(jobs.predict(client, job, {"values": {"lat": 47.08, "lon": 8.03, "area": 100}}))["predictions"]
    expect(predict(page)).to_contain_text(f"{new['prediction']:,.0f}90% interval: {new['interval'][0]:,.0f}")


def test_the_slider_moves_every_part_and_zooming_moves_the_dots(page, stack, client):
    spec = {"graph": {"latitude": "lat", "longitude": "lon", "k": 4}, "target": "price", "lambda": [0, 1e9]}
    job = fit(client, uploads(client, table=town()) | spec)
    open_result(page, stack.url, job)
    expect(part(page, "Clusters")).to_contain_text("1 to 1 of 1")
    assert color_at(page, 8.01, 47.01) == color_at(page, 8.08, 47.08)

    page.get_by_role("slider", name="Lambda").press("ArrowLeft")
    settle(page)
    expect(part(page, "Clusters")).to_contain_text(
        f"1 to 10 of {items(client, job, 'path')[0]['n_clusters']}"
    )
    page.get_by_role("button", name="Smaller").click()
    expect(part(page, "Clusters")).to_contain_text("11 to 20")
    cheap = color_at(page, 8.01, 47.01)
    assert sum(cheap) > sum(color_at(page, 8.08, 47.08))
    nodes = client.get(f"/v1/jobs/{job['id']}/nodes", params={"format": "csv", "step": 0})
    assert download(page, "Nodes as CSV") == nodes.text

    before = point_at(page, 8.01, 47.01)
    point_at(page, 8.0, 47.0)
    page.mouse.down()
    point_at(page, 8.04, 47.04)
    page.mouse.up()
    page.wait_for_function("() => document.querySelector('.axes').layout.yaxis.range[1] < 47.06")
    assert point_at(page, 8.01, 47.01) != before
    assert color_at(page, 8.01, 47.01) == cheap


def test_an_uploaded_graph_that_needs_an_option(page, stack, client, refusals):
    refusals.add(422)
    page.goto(f"{stack.url}/#/new")
    page.get_by_label("File of the table").set_input_files(as_file("ends.csv", CHAIN_ENDS))
    page.get_by_label("Name of the job").fill("kept")
    edges = "source,target,lanes\na,b,1\nb,c,2\nc,d,1\nfar,away,1\n"
    page.get_by_label("File of the graph").set_input_files(as_file("roads.csv", edges))
    expect(page.get_by_label("Weight column")).to_have_accessible_description(re.compile("'lanes'"))
    page.get_by_label("Weight column").fill("lanes")
    page.keyboard.press("Tab")
    expect(page.get_by_text("6 nodes · 4 edges · 2 components")).to_be_visible()
    page.get_by_role("button", name="Submit job").click()
    expect(page.get_by_label("Lambda")).to_have_accessible_description(re.compile("10 labeled"))
    page.get_by_label("Lambda").fill("path")
    page.keyboard.press("Enter")

    assert shown_job(page, client)["spec"].items() >= {"lambda": "path", "name": "kept"}.items()
    settle(page)
    expect(page.get_by_role("list", name="Warnings")).to_contain_text("no path to a label")
    expect(color_by(page, "Cluster")).to_contain_text("None: 2 nodes")
    page.get_by_label("Neighbors").fill("nowhere")
    predict(page)
    expect(page.get_by_label("Neighbors")).to_have_accessible_description(re.compile("no node 'nowhere'"))
    page.get_by_label("Neighbors").fill("far")
    expect(predict(page)).to_contain_text("No prediction")


def test_a_job_that_runs_is_cancelled_fails_and_is_deleted(page, stack, client):
    page.goto(f"{stack.url}/#/")
    job = ok(submit(client, slow_spec(client) | {"name": "endless"}), 202)
    row = page.get_by_role("row", name="endless")
    expect(row).to_contain_text(re.compile(r"Solving · \d+% · gap"))
    row.get_by_role("button", name="Cancel").click()
    expect(row).to_contain_text("Cancelled")
    row.get_by_role("link").click()
    expect(page.get_by_text("This job was cancelled")).to_be_visible()

    # The row as a worker would leave it. Making one fail takes three crashes.
    with psycopg.connect(stack.database_url) as database:
        error = Jsonb({"code": "worker_lost", "message": "The worker <b>died</b>."})
        database.execute("UPDATE jobs SET state = 'failed', error = %s WHERE id = %s", (error, job["id"]))
    page.get_by_role("link", name="Jobs").click()
    expect(row).to_contain_text("FailedThe worker <b>died</b>.")
    row.get_by_role("link").click()
    expect(page.get_by_role("alert")).to_have_text("The worker <b>died</b>.")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", name="Jobs", exact=True)).to_be_visible()
    assert client.get(f"/v1/jobs/{job['id']}").status_code == 404


MEASURES = as_csv(
    ["id", "u", "v", "pet", "sick"],
    [[node, i, i * i % 7, ["cat", "dog", "eel"][i % 3], i > 5] for i, node in enumerate("aaabbbcccddd")],
)
KINDS = {
    "classes": ({"target": "pet", "features": ["u"], "shared": ["v"]}, "Coefficient: eel: u", "%"),
    "margin": ({"target": "sick", "loss": "hinge"}, "Coefficient: intercept", "False"),
    "targets": ({"target": ["u", "v"], "penalty": "log", "epsilon": 0.1}, "Prediction: v", "u"),
    "smooth": ({"target": "v", "penalty": "laplacian", "lambda": [0.1, 1]}, "Label", "v"),
    "unconverged": ({"target": "v", "features": ["u"], "time_limit": 1e-9}, "Coefficient: u", "v"),
}


@pytest.mark.parametrize(("spec", "coloring", "answer"), KINDS.values(), ids=KINDS)
def test_every_kind_of_result_is_shown(page, stack, client, spec, coloring, answer):
    job = ended(client, ok(submit(client, uploads(client, CHAIN, MEASURES) | spec), 202))
    open_result(page, stack.url, job)
    expect(page.locator(".badge")).to_have_text("Unconverged" if "time_limit" in spec else "Succeeded")
    expect(part(page, "Clusters")).to_have_count(int(job["result"]["n_clusters"] is not None))
    expect(color_by(page, coloring)).not_to_contain_text("None")
    page.get_by_label("Neighbors").fill("a")
    expect(predict(page)).to_contain_text(answer)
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
    point_at(page, 7, 1)
    expect(page.locator(".tip")).to_have_text("Node <i>7</i>Label: <u>no")
    effects = part(page, "Shared effects")
    expect(effects.locator("figcaption")).to_have_text(bold)
    expect(effects.locator(".xtick")).to_have_text(['<a href="/docs…', "<b>%{y}"])
    effects.locator(".point").first.hover(force=True)
    expect(effects.locator(".hovertext")).to_contain_text(link)
    markup = page.locator("main :is(script, b, i, u, s, br, svg a)")
    expect(markup).to_have_count(0)

    page.get_by_role("link", name="Jobs").click()
    expect(page.get_by_role("link", name=script)).to_be_visible()
    expect(markup).to_have_count(0)
    page.get_by_role("link", name="New job").first.click()
    page.get_by_label("File of the table").set_input_files(as_file(bold, table))
    expect(page.get_by_role("cell", name=bold)).to_be_visible()
    expect(markup).to_have_count(0)


@pytest.mark.thorough
def test_it_asks_for_a_key_and_a_read_key_only_reads(start_stack, page, refusals):
    refusals.update([401, 403])
    url = start_stack(api_keys=["writer"], read_keys=["reader"], root_path="/netlasso").url + "/netlasso"
    with httpx.Client(base_url=url, headers={"Authorization": "Bearer writer"}, trust_env=False) as client:
        client.timeout = 120
        job = fit(client, uploads(client))
        rows = client.get(f"/v1/jobs/{job['id']}/rows?format=csv").text

    def give(key):
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")

    page.goto(f"{url}/#/jobs/{job['id']}")
    give("wrong")
    expect(page.get_by_role("dialog")).to_contain_text("This key is not known")
    give("reader")
    settle(page)
    assert download(page, "Predictions by row as CSV") == rows
    page.get_by_label("Neighbors").fill("a")
    expect(predict(page)).to_contain_text("0.05")

    page.get_by_role("link", name="New job").click()
    page.get_by_label("File of the table").set_input_files(as_file("ends.csv", CHAIN_ENDS))
    expect(page.get_by_text("This key may only read and predict")).to_be_visible()
    page.get_by_role("button", name="Change key").click()
    give("writer")
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.get_by_label("File of the table").set_input_files(as_file("ends.csv", CHAIN_ENDS))
    expect(page.get_by_text("2 rows · 2 columns")).to_be_visible()
