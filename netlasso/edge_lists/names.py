"""What the names of an edge list's columns usually mean."""

import re
from collections.abc import Sequence

import polars as pl

_ID = "(?:nodeid|id|node|vertex|index|name|key)"
# No edge joins nodes of these names, so they also mark a header.
_END_NAMES = [
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("source", "destination"),
    ("origin", "destination"),
    *((f"{one}{_ID}", f"{other}{_ID}") for one, other in (("source", "target"), ("from", "to"))),
    (f"start{_ID}", f"end{_ID}"),
    (f"src{_ID}", f"dst{_ID}"),
    ("focal", "neighbou?r"),
]
_WEAK_END_NAMES = [
    (f"{_ID}1", f"{_ID}2"),
    (f"{_ID}a", f"{_ID}b"),
    (f"{_ID}from", f"{_ID}to"),
    ("u", "v"),
    ("head", "tail"),
    ("subject", "object"),
]
# pandas, R and their readers call a column of row numbers by the last of these.
_EDGE_ID = re.compile(r"(?:edge|link|rel|relationship|row)(?:id|no|nr|number)?|unnamed0|indexlevel0|level0")
_ANY_ID = re.compile(r"f?id|[og]id|ogcfid|objectid|index|key|x|no|nr")
_DISTANCE = re.compile(
    r"dist(?:ance)?s?|len(?:g|gth|gths)?|(?:travel|drive|walk)?time|durations?|costs?|impedance|latency|delay"
    r"|dissimilarity|km|(?:kilo)?met(?:er|re)s|miles|mins|minutes|secs|seconds|hours"
)
_MEASURE = re.compile(r"weights?|values?|counts?|scores?|strength|similarity|freq(?:uency)?|year|timestamp")


def plain(name: str) -> str:
    """Neo4j writes `:START_ID(Person)`."""
    return re.sub(r"(?<=_ID)\(.*\)$|[\W_]", "", name).lower()


def find(pattern: str, columns: Sequence[str]) -> str | None:
    return next((column for column in columns if re.fullmatch(pattern, plain(column))), None)


def usual_ends(
    columns: Sequence[str], source: str | None, target: str | None, *, weak: bool = False
) -> tuple[str, str] | None:
    """`source` and `target` are those that are known already."""
    for source_name, target_name in _END_NAMES + _WEAK_END_NAMES * weak:
        if (one := source or find(source_name, columns)) and (other := target or find(target_name, columns)):
            return one, other
    return None


def is_unnamed(column: str) -> bool:
    return re.fullmatch(r"column_[0-9]+", column) is not None


def is_edge_id(column: str) -> bool:
    return _EDGE_ID.fullmatch(plain(column)) is not None


def is_any_id(column: str) -> bool:
    """Of an edge or of a node."""
    return _ANY_ID.fullmatch(plain(column)) is not None


def is_distance(column: str) -> bool:
    return any(map(_DISTANCE.fullmatch, _words(column)))


def is_measure(column: str) -> bool:
    return is_distance(column) or any(map(_MEASURE.fullmatch, _words(column)))


def counts_rows(cells: pl.Series) -> bool:
    """Whether they count up from 0 or 1."""
    steps = cells.cast(pl.Int64, strict=False) - pl.int_range(len(cells), eager=True)
    return steps[0] in (0, 1) and steps.n_unique() == 1


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
