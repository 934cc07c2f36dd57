"""A model's manifest and parts, and the arrays that they hold. docs/reference/files.md lists them."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field

import polars as pl

from netlasso.contents.cache import Cache
from netlasso.contents.local_models import LocalModels
from netlasso.contents.manifest import Manifest
from netlasso.contents.parts import Part, as_array, held, of_array
from netlasso.design.design import Design
from netlasso.design.polygons import NodePolygons
from netlasso.design.regions import FoundRegions
from netlasso.errors import Invalid
from netlasso.graphs.base import Built, Edges, GraphKind, Locator
from netlasso.graphs.edge_list import EdgeList
from solver.arrays import AnyArray, Floats
from solver.boosting.trees import Trees

EDGES, INDEX, STEPS, TREES = "edges", "index/", "steps/", "trees/"
# What the smoothed columns add to each row, and what each node passes to its neighbors and gets from them.
SMOOTHED, MESSAGES, RECEIVED = "smoothed", "messages", "received"
WEIGHTS, REGIONS, POLYGONS, POLYGON_OF_NODES = "weights", "regions/", "polygons/distinct", "polygons/of_nodes"

_GIVEN_EDGES = EdgeList()


def parts_of(
    design: Design, places: Floats, built: Built, of_nodes: Mapping[str, AnyArray]
) -> dict[str, Part]:
    """Those that all steps share."""
    arrays = {
        "row_nodes": design.row_nodes,
        "targets": design.targets,
        "values": design.values,
        "places": places,
    }
    arrays |= {
        "in_graph": design.in_graph,
        **({} if design.smoothed is None else {SMOOTHED: design.smoothed}),
        **({} if design.weights is None else {WEIGHTS: design.weights}),
        **of_nodes,
        **{INDEX + name: array for name, array in built.search_index.items()},
    }
    return {
        "nodes": held(design.nodes.to_frame("value")),
        EDGES: built.edges.to_frame,
        **{name: of_array(array) for name, array in arrays.items()},
    }


def parts_of_trees(trees: Trees) -> dict[str, Part]:
    return {TREES + name: of_array(array) for name, array in trees._asdict().items()}


def parts_of_regions(regions: FoundRegions) -> dict[str, Part]:
    return {REGIONS + name: of_array(array) for name, array in regions._asdict().items()}


def parts_of_polygons(polygons: NodePolygons) -> dict[str, Part]:
    return {
        POLYGONS: held(polygons.distinct.to_frame("value")),
        POLYGON_OF_NODES: of_array(polygons.of_nodes),
    }


def parts_of_step(step: int, parts: Mapping[str, Part]) -> dict[str, Part]:
    """From those of its `LocalModels`."""
    return {f"{STEPS}{step}/{name}": part for name, part in parts.items()}


@dataclass(frozen=True, eq=False)
class Contents:
    manifest: Manifest
    parts: Mapping[str, Part]
    cache: Cache = field(default_factory=Cache)
    # Tells its entries from those of other models in the cache.
    key: Hashable = None

    @property
    def graph(self) -> GraphKind:
        return self.manifest.graph or _GIVEN_EDGES

    def keep[Loaded](self, name: Hashable, load: Callable[[], Loaded]) -> Loaded:
        return self.cache.get((self.key, name), load)

    def in_memory(self) -> Contents:
        """All but its steps, so that it no longer depends on where it is stored."""
        return Contents(
            self.manifest,
            {name: held(part()) for name, part in self.parts.items() if not name.startswith(STEPS)},
        )

    def nodes(self) -> pl.Series:
        return self.keep("nodes", lambda: self.parts["nodes"]()["value"].rechunk().alias("node"))

    def design(self) -> Design:
        return self.keep("design", self._read_design)

    def places(self) -> Floats:
        shape = len(self.nodes()), self.graph.n_axes
        return self.keep("places", lambda: as_array(self.parts["places"]).reshape(shape))

    def of_nodes(self, name: str) -> AnyArray | None:
        """A part with a row per node, if the model has it."""
        if name not in self.parts:
            return None
        return self.keep(name, lambda: as_array(self.parts[name]).reshape(len(self.nodes()), -1))

    def edges(self) -> Edges:
        """Their ends index `nodes`."""
        return self.keep(EDGES, self._read_edges)

    def regions(self) -> FoundRegions | None:
        return None if self.manifest.result.regions is None else self.keep(REGIONS, self._read_regions)

    def polygons(self) -> NodePolygons | None:
        if self.manifest.polygon_column is None:
            return None
        return self.keep(
            POLYGONS,
            lambda: NodePolygons(self.parts[POLYGONS]()["value"], as_array(self.parts[POLYGON_OF_NODES])),
        )

    def locator(self) -> Locator | None:
        return self.keep(INDEX, self._read_locator)

    def step(self, step: int | None) -> int:
        """The one that is asked for, or else the default."""
        result = self.manifest.result
        if step is not None and not 0 <= step < result.n_steps:
            raise Invalid(
                f"step: The first step is 0 and the last step is {result.n_steps - 1}. `path` lists them.",
                field="step",
            )
        return result.step if step is None else step

    def local_models(self, step: int | None) -> LocalModels:
        prefix = f"{STEPS}{self.step(step)}/"
        return self.keep(prefix, lambda: LocalModels.from_frames(lambda name: self.parts[prefix + name]()))

    def _read_design(self) -> Design:
        encoding, row_nodes = self.manifest.encoding, as_array(self.parts["row_nodes"])
        return Design(
            nodes=self.nodes(),
            in_graph=as_array(self.parts["in_graph"]),
            row_nodes=row_nodes,
            targets=as_array(self.parts["targets"]).reshape(
                len(row_nodes), len(encoding.target_keys or [None])
            ),
            values=as_array(self.parts["values"]).reshape(len(row_nodes), len(encoding.columns)),
            encoding=encoding,
            smoothed=as_array(self.parts[SMOOTHED]).reshape(len(row_nodes), encoding.n_outputs)
            if encoding.smoothed
            else None,
            weights=as_array(self.parts[WEIGHTS]).reshape(len(row_nodes)) if WEIGHTS in self.parts else None,
        )

    def _read_regions(self) -> FoundRegions:
        of_nodes, coefficients, errors, scores = (
            as_array(self.parts[REGIONS + name]) for name in FoundRegions._fields
        )
        return FoundRegions(
            of_nodes, coefficients.reshape(len(scores), -1), errors.reshape(len(scores), -1), scores
        )

    def _read_edges(self) -> Edges:
        return Edges.from_frame(self.parts[EDGES]()).among(as_array(self.parts["in_graph"]))

    def _read_locator(self) -> Locator | None:
        names = [name for name in self.parts if name.startswith(INDEX)]
        return self.graph.locator({name.removeprefix(INDEX): as_array(self.parts[name]) for name in names})
