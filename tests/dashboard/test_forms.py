"""Starting and managing jobs in the dashboard, as a person would."""

import re

import httpx
import psycopg
import pytest
from playwright.sync_api import expect
from psycopg.types.json import Jsonb

from tests.dashboard.pages import (
    color_by,
    download,
    drop,
    field,
    pick,
    predict,
    press,
    settle,
    shown_job,
    town,
    town_job,
)
from tests.service.jobs import CHAIN_ENDS, as_csv, fit, ok, slow_spec, submit, uploads


def stored(client, name):
    return ok(client.get("/v1/datasets", params={"search": name}))["items"]


def test_bad_cells_are_named_and_no_choice_is_lost(page, stack, client, refusals):
    refusals.add(422)
    header, *rows = (line.split(",") for line in town().split())
    rows[1][1], rows[2][3], rows[3][4], rows[4][4] = "386.1", "9O", "0", "TBD"
    page.goto(f"{stack.url}/#/new")
    drop(page, "table", "messy.csv", as_csv(header, rows))
    for label, words in {
        "Latitude": "Line 3.*386.1",
        "Features": "Line 4.*9O",
        "Column to predict": "Line 6.*TBD.*Line 5.*0",
    }.items():
        expect(field(page, label)).to_have_accessible_description(re.compile(words))
    field(page, "Neighbors of each").fill("5000")
    field(page, "Name of the job").fill("   ")
    page.get_by_text("More options").click()
    field(page, "Lambda").fill("0.01")
    press(page, "Submit job")
    expect(field(page, "Neighbors of each")).to_have_accessible_description(re.compile("^This must be.*1000"))
    field(page, "Neighbors of each").fill("4")

    rows[1][1], rows[2][3] = "47", "90"
    drop(page, "table", "messy.csv", as_csv(header, rows))
    expect(field(page, "Latitude")).to_have_accessible_description("")
    press(page, "Count “TBD” as empty")
    expect(field(page, "Column to predict")).not_to_have_accessible_description(re.compile("TBD"))
    press(page, "Submit job")
    refused = page.locator(".field", has=field(page, "Column to predict")).get_by_role("alert")
    expect(refused).to_contain_text("or set “Scale: As it is”")
    refused.get_by_role("button").click()
    expect(field(page, "Column to predict")).to_have_accessible_description("")
    page.reload()
    expect(field(page, "Values that count as empty")).to_have_value("price=TBD\nprice=0")
    press(page, "Submit job")

    job = shown_job(page, client)
    chosen = {"node": "id", "target": "price", "transform": "log", "features": ["area"], "lambda": 0.01}
    graph = {"latitude": "lat", "longitude": "lon", "k": 4}
    [upload] = stored(client, "messy.csv")
    assert job["spec"] == chosen | {"graph": graph, "dataset": upload["id"]}
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Job {job['id'][:8]}")
    expect(page.locator(".subtitle").first).to_contain_text("from messy.csv")
    page.go_back()
    expect(field(page, "Neighbors of each")).to_have_value("4")


def test_a_job_runs_again_with_a_change_and_a_lost_answer_makes_one_job(page, stack, client, refusals):
    refusals.add("ERR_FAILED")
    first = town_job(client, features=["area"], ridge=0.5, shared=[], name="again")
    page.goto(f"{stack.url}/#/jobs/{first['id']}")
    page.get_by_role("link", name="Run again").click()
    field(page, "Lambda").fill("7")
    page.route("**/v1/jobs", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "Submit job")
    expect(page.get_by_text("will not make a second job")).to_be_visible()
    press(page, "Submit job")
    second = shown_job(page, client, first["id"])
    assert second["resolved"] == first["resolved"] | {"lambda": 7}
    assert len(ok(client.get("/v1/jobs?name=again"))["items"]) == 2


def test_uploads_are_found_and_deleted(page, stack, client, refusals):
    refusals.add(409)
    for number in range(22):
        ok(client.post(f"/v1/datasets?name=wombat-{number}.csv", content=CHAIN_ENDS), 201)
    fit(client, uploads(client) | {"dataset": stored(client, "wombat-0.")[0]["id"]})
    page.goto(f"{stack.url}/#/new")
    pick(page, "table", "fleeting.csv", CHAIN_ENDS)
    press(page, "Remove the table")
    page.get_by_text("Use an earlier table").click()
    field(page, "Search the tables").fill("wombat")
    expect(page.get_by_role("button", name=re.compile("^wombat"))).to_have_count(20)
    page.wait_for_function("() => !document.querySelector('[aria-busy=true]')")
    press(page, "Show more")
    press(page, "Delete wombat-1.csv")
    press(page, "Delete wombat-0.csv")
    expect(page.get_by_text("wombat-0.csv is used by 1 job")).to_be_visible()
    press(page, "wombat-0.csv")
    expect(field(page, "Column to predict")).to_have_value("y")
    assert stored(client, "wombat-1.") == stored(client, "fleeting") == []


def test_an_uploaded_graph_that_needs_an_option(page, stack, client, refusals):
    refusals.add(422)
    page.goto(f"{stack.url}/#/new")
    pick(page, "table", "ends.csv", CHAIN_ENDS)
    page.get_by_label("Name of the job").fill("kept")
    edges = "source,target,lanes\na,b,1\nb,c,2\nc,d,1\nfar,away,1\n"
    pick(page, "graph", "roads.csv", edges)
    expect(page.get_by_label("Weight column")).to_have_accessible_description(re.compile("'lanes'"))
    page.get_by_label("Weight column").fill("lanes")
    page.keyboard.press("Tab")
    expect(page.get_by_text("6 nodes · 4 edges · 2 components")).to_be_visible()
    page.get_by_role("button", name="Submit job").click()
    expect(field(page, "Lambda")).to_have_accessible_description(
        re.compile("Choosing lambda takes 10.*“Lambda”")
    )
    field(page, "Lambda").fill("path")
    page.keyboard.press("Enter")

    assert shown_job(page, client)["spec"].items() >= {"lambda": "path", "name": "kept"}.items()
    settle(page)
    expect(page.get_by_role("list", name="Warnings")).to_contain_text("no path to a label")
    expect(color_by(page, "Cluster")).to_contain_text("None: 2 nodes")
    field(page, "Neighbors").fill("nowhere")
    predict(page)
    expect(field(page, "Neighbors")).to_have_accessible_description(re.compile("no node 'nowhere'"))
    field(page, "Neighbors").fill("far")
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
    page.get_by_role("link", name="Jobs", exact=True).click()
    expect(row).to_contain_text("FailedThe worker <b>died</b>.")
    row.get_by_role("link").click()
    expect(page.get_by_role("alert")).to_have_text("The worker <b>died</b>.")
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", name="Jobs", exact=True)).to_be_visible()
    assert client.get(f"/v1/jobs/{job['id']}").status_code == 404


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
    page.keyboard.press("Escape")
    expect(page.get_by_role("alert")).to_contain_text("needs a key")
    press(page, "Change key")
    give("reader")
    settle(page)
    assert download(page, "Predictions by row as CSV") == (f"{job['id'][:8]}-rows.csv", rows)
    field(page, "Neighbors").fill("a")
    expect(predict(page)).to_contain_text("0.05")
    writing = page.get_by_text(re.compile("^(New job|Delete|Run again|Promote)$")).filter(visible=True)
    expect(writing).to_have_count(0)
    press(page, "Change key")
    give("writer")
    expect(writing).to_have_count(4)
