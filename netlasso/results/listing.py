"""A list of results, any stretch of which is worked out when it is asked for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import polars as pl

from netlasso.results.geometry import Geometry
from netlasso.threads import stream_blocks

_CELLS_PER_BATCH, _CELLS_PER_POLYGON = 400_000, 100


@dataclass(frozen=True)
class Listing:
    length: int
    # A struct column is an object in JSON, and a column per key in a file.
    items: Callable[[slice], pl.DataFrame]
    # About how many values an item takes.
    width: int
    # For items that lie on a map.
    geometry: Geometry | None = None

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Listing:
        return cls(len(frame), frame.__getitem__, frame.width)

    def with_polygons(self) -> Listing:
        """As the last column, in WKB, if the items have any."""
        if (geometry := self.geometry) is None or not geometry.is_column:
            return self
        items, width = self.items, self.width + _CELLS_PER_POLYGON
        return Listing(
            self.length, lambda at: items(at).with_columns(geometry=geometry.wkb(at)), width, geometry
        )

    def stretches(self) -> list[slice]:
        return stretches(self.length, self.width)

    def batches(self) -> Iterator[pl.DataFrame]:
        """The next few are worked out while the caller uses one."""
        return stream_blocks(self.items, self.stretches())


def stretches(length: int, width: int) -> list[slice]:
    """As many items as to handle at a time. An empty list has one stretch, which gives its columns."""
    size = max(1, _CELLS_PER_BATCH // width)
    return [slice(start, min(start + size, length)) for start in range(0, max(length, 1), size)]
