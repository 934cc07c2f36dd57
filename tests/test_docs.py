"""The manual's examples, run as they are written."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from tests import spec_reference
from tests.model.towns import town

ROOT = Path(__file__).parents[1]


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def run_shell(stack, tmp_path):
    def run(script):
        command = ["bash", "-eo", "pipefail", "-c", script.replace("http://127.0.0.1:8000", stack.url)]
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"NETLASSO_URL": stack.url, "PATH": path}
        return subprocess.run(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE, check=True).stdout

    return run


def test_the_readme_leads_to_a_prediction(run_shell):
    nodes = pl.read_csv(run_shell(code_blocks("README.md", "sh")[1]))
    assert nodes["prediction"].to_list() == pytest.approx([205] * 3 + [495] * 3)
    assert nodes["cluster"].to_list() == [0, 0, 0, 1, 1, 1]


def test_the_readmes_python_needs_no_service(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    town().write_csv("sales.csv")
    town(30, seed=1).drop("id", "price").write_csv("listings.csv")
    exec(*code_blocks("README.md", "python"), names := {})
    assert (names["valuations"]["prediction"] / town(30, seed=1)["price"] - 1).abs().median() < 0.1


def test_the_command_lines_example_holds(run_shell, tmp_path):
    assert b"cluster,size" in run_shell(*code_blocks("docs/reference/command-line.md", "sh"))
    assert len(pl.read_csv(tmp_path / "prices.csv")) == 6


def test_the_named_models_example_holds(run_shell, client):
    assert b"a,200.5," in run_shell(code_blocks("docs/guides/updating.md", "sh")[1])
    client.delete("/v1/models/prices")


def test_the_specs_reference_is_current():
    assert spec_reference.PAGE.read_text() == spec_reference.current_page(), "Run `make docs`."


def test_every_link_leads_somewhere_and_every_page_is_listed():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    pages, broken = sorted((ROOT / "docs").rglob("*.md")), []
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *pages]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (name or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []
    assert [
        page.name for page in pages if f"({page.relative_to(ROOT)})" not in (ROOT / "README.md").read_text()
    ] == []


def test_the_tutorial_leads_to_valuations(run_shell, tmp_path):
    run_shell("".join(code_blocks("docs/tutorials/valuations.md", "sh")))

    job = json.loads((tmp_path / "job.json").read_text())
    assert job["state"] == "succeeded"
    assert job["result"]["validation"]["score"] == pytest.approx(0.012, abs=0.005)
    valuations = pl.read_csv(tmp_path / "valuations.csv")
    assert valuations["prediction"][:2].to_list() == pytest.approx([655_000, 470_000], rel=0.07)
    assert (valuations["interval.lower"] < valuations["prediction"]).all(ignore_nulls=False)
    assert (valuations["prediction"] < valuations["interval.upper"]).all(ignore_nulls=False)
    [answer] = json.loads((tmp_path / "valuation.json").read_text())["predictions"]
    assert (answer["prediction"], len(answer["neighbors"])) == (
        pytest.approx(valuations["prediction"][0]),
        job["resolved"]["graph"]["k"],
    )


@pytest.mark.parametrize(
    "page", ["guides/python", "reference/solver", "tutorials/regions", "tutorials/breaks"]
)
def test_the_python_examples_hold(page, stack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NETLASSO_URL", stack.url)
    examples = "".join(code_blocks(f"docs/{page}.md", "python"))
    assert "assert " in examples
    exec(examples, {})


@pytest.mark.parametrize("step", [24, pytest.param(1, marks=pytest.mark.thorough)])
def test_the_monthly_tutorial_holds(step, stack, data_dir, tmp_path, monkeypatch):
    header, *lines = (data_dir / "king_county/kc_house_data.csv").read_text().splitlines(keepends=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NETLASSO_URL", stack.url)
    Path("kc_house_data.csv").write_text("".join([header, *lines[::step]]))
    exec("".join(code_blocks("docs/tutorials/monthly.md", "python")), names := {})
    assert names["report"]["median_absolute_percentage_error"] < 20
    assert len(names["houses"].history) >= 4
    names["houses"].delete()
