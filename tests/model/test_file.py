"""The model file: what it holds, and what is refused."""

import io
import json
import zipfile

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import netlasso
from netlasso.limits import limits
from tests.model.towns import MAP, town


def saved(model):
    model.save(file := io.BytesIO())
    return file.getvalue()


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(contents):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.fixture(scope="module")
def data():
    return saved(netlasso.fit(town(60), MAP, target="price", features=["sqft"], shared=["sqft", "kind"]))


@pytest.mark.parametrize(
    ("graph", "spec"),
    [
        (MAP, {"target": "price", "features": ["sqft", "kind"], "transform": "log"}),
        ({"columns": ["lat", "long", "sqft"], "metric": "cosine"}, {"target": "kind", "lambda_": [0.1, 1]}),
        ({"columns": ["lat", "long"]}, {"n_clusters": 3}),
        (
            pl.DataFrame({"from": town()["id"][:-9], "to": town()["id"][1:-8]}),
            {"target": "price", "lambda_": 1e4},
        ),
    ],
)
def test_a_loaded_model_answers_as_the_saved_one(graph, spec, tmp_path):
    model = netlasso.fit(town(), graph, **spec)
    model.save(path := tmp_path / "town.netlasso")
    loaded = netlasso.load(path)
    path.write_bytes(b"gone")
    assert (loaded.result, loaded.resolved) == (model.result, model.resolved)
    new = town(seed=1).drop("id") if isinstance(graph, dict) else town()
    for step in range(model.result.n_steps):
        for name in ("nodes", "rows", "clusters", "edges"):
            assert_frame_equal(
                getattr(loaded, name)(step=step), getattr(model, name)(step=step), check_exact=True
            )
        assert_frame_equal(loaded.predict(new, step=step), model.predict(new, step=step), check_exact=True)
    assert_frame_equal(loaded.shared(), model.shared())
    assert saved(loaded) == saved(model)


def test_it_is_json_and_arrow_that_other_programs_read(data):
    contents = members(data)
    assert json.loads(contents.pop("manifest.json"))["version"] == 1
    frames = {name: pl.read_ipc(content) for name, content in contents.items()}
    assert frames["targets.arrow"]["value"].equals(town(60)["price"], check_names=False)


def test_a_newer_file_is_refused_before_anything_else_is_read():
    with pytest.raises(netlasso.Invalid, match=r"newer netlasso.*Upgrade"):
        netlasso.load(zipped({"manifest.json": '{"version": 99, "trees": []}', "nodes.arrow": "?"}))


def test_a_file_that_unpacks_too_large_is_refused(data, monkeypatch):
    monkeypatch.setattr(limits(), "max_model_bytes", 10**6)
    with pytest.raises(netlasso.TooLarge, match="NETLASSO_MAX_MODEL_BYTES"):
        netlasso.load(zipped(members(data) | {"more.arrow": bytes(10**6)}))


@pytest.mark.parametrize(
    "other", [b"", b"id,price\na,1\n", zipped({"sheet.xml": "<a/>"}), zipped({"manifest.json": "[]"})]
)
def test_another_file_is_refused(other):
    with pytest.raises(netlasso.Invalid, match="not a model file"):
        netlasso.load(other)


@pytest.mark.parametrize("seed", range(20))
def test_a_damaged_file_is_refused_or_answers_the_same(data, seed):
    random, damaged = np.random.default_rng(seed), bytearray(data)
    at = random.integers(len(data))
    if seed % 4:
        damaged[at] ^= 1 << random.integers(8)
    else:
        del damaged[at:]
    try:
        loaded = netlasso.load(bytes(damaged))
    except netlasso.NetlassoError:
        return
    assert saved(loaded) == data


def test_a_part_that_is_missing_or_does_not_fit_is_refused(data):
    contents = members(data)
    for name in contents.keys() - {"manifest.json", "index/search.arrow"}:
        with pytest.raises(netlasso.Invalid, match="damaged"):
            netlasso.load(zipped({other: content for other, content in contents.items() if other != name}))
    changes = {
        "nodes": lambda frame: frame.reverse(),
        "row_nodes": lambda frame: frame + 60,
        "values": lambda frame: frame[1:],
        "edges": lambda frame: frame.with_columns(target=pl.lit(60, pl.Int32)),
        "index/members": lambda frame: frame + 60,
        "steps/0/parameters": lambda frame: pl.concat([frame, frame]),
    }
    for name, change in changes.items():
        content = change(pl.read_ipc(contents[f"{name}.arrow"])).write_ipc(
            None, compat_level=pl.CompatLevel.oldest()
        )
        with pytest.raises(netlasso.Invalid, match="damaged"):
            netlasso.load(zipped(contents | {f"{name}.arrow": content.getvalue()}))


def test_a_shared_effect_that_would_be_read_out_of_bounds_is_refused(data):
    contents = members(data)
    manifest = json.loads(contents["manifest.json"])
    manifest["encoding"]["plain_effects"]["effects"][0]["values"].pop()
    with pytest.raises(netlasso.Invalid, match="shared effect"):
        netlasso.load(zipped(contents | {"manifest.json": json.dumps(manifest)}))
