import numpy as np
import polars as pl
import pytest

from netlasso.design import node_ids


@pytest.mark.parametrize("n_ids", [0, 10, 5000])
@pytest.mark.parametrize("hash_bits", [None, 12, 2])
def test_ids_are_found_as_in_a_dict_however_often_their_hashes_collide(monkeypatch, n_ids, hash_bits):
    if hash_bits is not None:
        whole = node_ids._sorted_hashes
        monkeypatch.setattr(node_ids, "_sorted_hashes", lambda ids, _: whole(ids, 64 - hash_bits))
    rng = np.random.default_rng(n_ids)
    names = [f"{'é' * (i % 20)}{i}" for i in range(4000)]
    nodes = sorted(names[:3000])
    ids = [[*names, None][i] for i in rng.integers(len(names) + 1, size=n_ids)]
    places = {node: place for place, node in enumerate(nodes)}
    found = node_ids.locate(pl.Series(ids, dtype=pl.String), pl.Series(nodes))
    assert found.tolist() == [places.get(name, node_ids.UNKNOWN) for name in ids]
