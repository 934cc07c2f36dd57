import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist

from solver import NeighborIndex, Neighbors, ProblemError
from solver.neighbors.search import EXACT_VECTORS


def haversine(a, b):
    (lat_a, lon_a), (lat_b, lon_b) = np.radians(a).T[:, :, None], np.radians(b).T[:, None, :]
    h = np.sin((lat_a - lat_b) / 2) ** 2 + np.cos(lat_a) * np.cos(lat_b) * np.sin((lon_a - lon_b) / 2) ** 2
    return 2 * 6371.0088 * np.arcsin(np.sqrt(h))


def all_distances(a, b, metric):
    return haversine(a, b) if metric == "great_circle" else cdist(a, b, metric)


def draw(rng, n, metric, width):
    if metric == "great_circle":
        return rng.uniform([-90, -180], [90, 180], (n, 2))
    return rng.normal(size=(n, width)) + (1e7 if metric == "euclidean" else 0)


def edges_of(graph):
    return dict(
        zip(zip(graph.source.tolist(), graph.target.tolist(), strict=True), graph.weight, strict=True)
    )


def degrees(graph):
    return np.bincount(np.concatenate([graph.source, graph.target]), minlength=graph.n_nodes)


SPACES = [("great_circle", 2), *((metric, d) for metric in ("euclidean", "cosine") for d in (2, 5, 30))]


@pytest.mark.parametrize("n_distinct", [300, 40, 3])
@pytest.mark.parametrize(("metric", "width"), SPACES)
def test_neighbors_are_those_of_brute_force(metric, width, n_distinct):
    rng = np.random.default_rng(n_distinct)
    points = draw(rng, n_distinct, metric, width)
    points = np.vstack([points, points[rng.integers(n_distinct, size=300 - n_distinct)]])
    index, queries = NeighborIndex(points, metric), draw(rng, 50, metric, width)
    own = all_distances(points, points, metric)
    np.fill_diagonal(own, np.inf)
    found = Neighbors.of(index, 4, spare=3)
    for exact, (indices, distances) in (
        (all_distances(queries, points, metric), index.query(queries, 7)),
        (own, (found.indices, found.distances)),
    ):
        assert_allclose(distances, np.sort(exact)[:, :7], atol=1e-9)
        assert_allclose(distances, np.take_along_axis(exact, indices, axis=1), atol=1e-9)
        assert (np.diff(np.sort(indices)) > 0).all()


def test_the_graph_is_the_union_with_weights_that_adapt_to_scale():
    points = np.random.default_rng(0).normal(size=(200, 3))
    exact = cdist(points, points)
    scale = np.median(np.sort(exact)[:, 1:6])
    pairs = {(min(i, j), max(i, j)) for i, row in enumerate(np.argsort(exact)[:, 1:6]) for j in row}
    for unit in (1, 1e-9, 1e9):
        graph = Neighbors.of(NeighborIndex(points * unit), 5, spare=5).graph()
        assert graph.n_edges == len(pairs)
        assert edges_of(graph) == pytest.approx({pair: 1 / (1 + exact[pair] / scale) for pair in pairs})


def test_kept_points_give_the_graph_and_the_neighbors_that_they_would_alone():
    rng = np.random.default_rng(1)
    points, keep = rng.normal(size=(200, 2)), rng.random(200) < 0.8
    kept, hidden = np.flatnonzero(keep), np.flatnonzero(~keep)
    everyone, alone = Neighbors.of(NeighborIndex(points), 4, spare=20), NeighborIndex(points[kept])
    expected = [(kept[i], kept[j]) for i, j in edges_of(Neighbors.of(alone, 4).graph())]
    assert list(edges_of(everyone.graph(keep))) == expected
    indptr, neighbors, weights = everyone.around(hidden, keep)
    indices, distances = alone.query(points[hidden], 4)
    assert_array_equal(indptr, np.arange(len(hidden) + 1) * 4)
    assert_array_equal(neighbors, kept[indices].ravel())
    assert_allclose(weights, 1 / (1 + distances.ravel() / everyone.scale))


@pytest.mark.parametrize("width", [2, 12])
def test_a_crowd_at_one_place_and_a_far_outlier_are_all_joined_without_hubs(width):
    others = np.random.default_rng(2).normal(size=(500, width))
    points = np.vstack([np.zeros((100_000, width)), others, np.full((1, width), 1e100)])
    graph = Neighbors.of(NeighborIndex(points), 10).graph()
    assert (graph.source < graph.target).all()
    assert ((graph.weight > 0) & (graph.weight <= 1)).all()
    assert degrees(graph).min() >= 10
    assert degrees(graph)[:100_000].max() <= 20 + len(others)
    labels = connected_components(
        coo_array((graph.weight, (graph.source, graph.target)), (len(points),) * 2)
    )[1]
    assert len(set(labels[:100_000])) == 1


def test_ties_do_not_follow_the_order_of_rows():
    found = Neighbors.of(NeighborIndex(np.zeros((1000, 2))), 3)
    assert abs(np.corrcoef(np.arange(1000), found.indices[:, 0])[0, 1]) < 0.15
    assert (found.graph().weight == 1).all()


def test_neighbors_reach_across_longitude_180_and_the_pole():
    points = [[0, 179.9], [0, -179.9], [0, 179], [10, 180], [10, -180], [90, 5], [90, -120]]
    found = Neighbors.of(NeighborIndex(points, "great_circle"), 1)
    assert found.indices.ravel().tolist() == [1, 0, 0, 4, 3, 6, 5]
    assert found.distances.ravel() == pytest.approx([22.239, 22.239, 100.076, 0, 0, 0, 0], rel=1e-4)


@pytest.mark.parametrize("width", [1, 12])
@pytest.mark.parametrize("n", [1, 2, 5])
def test_too_few_points_are_all_neighbors(n, width):
    index = NeighborIndex(np.random.default_rng(n).normal(size=(n, width)))
    assert Neighbors.of(index, 10, spare=10).graph().n_edges == n * (n - 1) // 2
    assert sorted(index.query(np.zeros((1, width)), 10)[0][0]) == list(range(n))
    assert index.query(np.zeros((0, width)), 10)[0].shape == (0, n)


def test_under_cosine_zero_vectors_are_alike_and_at_right_angles_to_the_rest():
    index = NeighborIndex([[0, 0], [0, 0], [1e-200, 3e-200], [0.1, 0.3], [-1, -3]], "cosine")
    found = Neighbors.of(index, 4)
    assert found.indices[:4, 0].tolist() == [1, 0, 3, 2]
    assert_allclose(found.distances[[0, 2]], [[0, 1, 1, 1], [0, 1, 1, 2]])


def test_a_point_with_a_nan_is_nowhere():
    index = NeighborIndex([[0, 0], [np.nan, 1], [0, 2], [0, 3]])
    assert list(edges_of(Neighbors.of(index, 1).graph())) == [(0, 2), (2, 3)]
    indices, distances = index.query([[np.nan, 0], [0, 0.5]], 2)
    assert indices.tolist() == [[-1, -1], [0, 2]]
    assert distances.tolist() == [[np.inf, np.inf], [0.5, 1.5]]


def test_the_approximate_index_finds_nearly_all_and_repeats_itself():
    rng = np.random.default_rng(3)
    points = rng.normal(size=(EXACT_VECTORS + 200, 6)) @ rng.normal(size=(6, 16)) + 1e9
    points[-1] = 1e90
    queries, points = points[:100], points[100:]
    index = NeighborIndex(points)
    indices, distances = index.query(queries, 10)
    exact = cdist(queries, points)
    assert (distances <= np.sort(exact)[:, 9:10] * (1 + 1e-12)).mean() > 0.98
    assert_allclose(distances, np.take_along_axis(exact, indices, axis=1))
    for again in (
        NeighborIndex(points, threads=3),
        NeighborIndex.from_arrays(index.to_arrays(), "euclidean"),
    ):
        assert_array_equal(again.query(queries, 10, threads=2)[0], indices)
        assert_array_equal(again.to_arrays()["search"], index.to_arrays()["search"])
    found = Neighbors.of(index, 5)
    assert (found.indices != np.arange(len(points))[:, None]).all()
    assert found.graph().weight.min() > 0


def test_a_check_can_end_the_work():
    def stop():
        raise InterruptedError

    points = np.random.default_rng(4).normal(size=(EXACT_VECTORS + 1, 9))
    with pytest.raises(InterruptedError):
        NeighborIndex(points, check=stop)
    with pytest.raises(InterruptedError):
        Neighbors.of(NeighborIndex(points[:9]), 3, check=stop)


@pytest.mark.parametrize(
    ("points", "metric", "words"),
    [
        ([[122, 47]], "great_circle", "latitudes from -90 to 90"),
        ([[0, np.inf]], "euclidean", r"points\[0, 1\] is inf"),
        ([1, 2], "euclidean", "a row for each point"),
        ([[np.nan]], "cosine", "no row without a NaN"),
        ([[1]], "manhattan", "one of great_circle"),
    ],
)
def test_bad_points_are_refused(points, metric, words):
    with pytest.raises(ProblemError, match=words):
        NeighborIndex(points, metric)


@pytest.mark.parametrize("seed", range(3))
def test_the_pieces_of_a_graph_of_nearest_points_join_into_the_least_tree(seed):
    points = np.random.default_rng(seed).normal(size=(200, 2))
    neighbors = Neighbors.of(NeighborIndex(np.vstack([points, [np.nan, 0]])), 1)
    graph = neighbors.joined().graph()
    least = minimum_spanning_tree(np.linalg.norm(points[:, None] - points, axis=2)).sum()
    assert graph.n_edges == 199
    assert np.linalg.norm(points[graph.source] - points[graph.target], axis=1).sum() == pytest.approx(least)
