"""Reads a fit's tables by key, alike whether they are in Postgres or a step's frames in memory."""

from collections.abc import Sequence
from typing import Any

import polars as pl
import sqlalchemy as sa

from app.results import blocks, steps, store
from app.results.fits import Fit


class Source:
    """One table. It holds what it has last loaded, so that a download loads it once even if no cache can."""

    def __init__(self, fit: Fit, table: sa.Table, columns: Sequence[str]) -> None:
        self._fit, self._table, self._columns = fit, table, columns
        self._key = store.key_of(table).name
        self._held: pl.DataFrame | None = None
        self._holds_the_end = False

    def read(self, limit: int, after: Any) -> pl.DataFrame:
        """Up to `limit` rows whose keys follow `after`, which must not fall from call to call."""
        if not self._fit.is_in_rows:
            return self._select(self._following(self._whole(), after).head(limit))
        if self._table not in store.IN_BLOCKS:
            return self._query(limit, after)
        self._held = self._topped_up(limit, after)
        return self._select(self._held.head(limit))

    def look_up(self, keys: pl.Series) -> pl.DataFrame:
        """The rows with these keys, which are distinct and in order. Not for `store.rows`."""
        if self._fit.is_in_rows:
            return self._query(len(keys), None, **{self._key: keys})
        whole = self._whole()
        nearest = whole[whole[self._key].search_sorted(keys).clip(upper_bound=max(len(whole) - 1, 0))]
        return self._select(nearest.filter(nearest[self._key] == keys))

    def _topped_up(self, limit: int, after: Any) -> pl.DataFrame:
        """What is held beyond `after`, and as many more blocks as make it `limit` rows."""
        frames = [] if self._held is None else [self._following(self._held, after)]
        if not self._holds_the_end and sum(map(len, frames)) < limit:
            seen = blocks.as_text(frames[0][self._key][-1] if frames and len(frames[0]) else after)
            with self._fit.reading() as connection:
                for block in store.read_blocks(connection, self._table, self._fit.result_id, seen):
                    frames.append(self._following(block.frame(), after))
                    self._holds_the_end = block.is_last
                    if sum(map(len, frames)) >= limit:
                        break
        return pl.concat(frames)

    def _query(self, limit: int, after: Any, **where: pl.Series) -> pl.DataFrame:
        with self._fit.reading() as connection:
            result_id = self._fit.result_id
            return store.read(connection, self._table, result_id, self._columns, limit, after, **where)

    def _whole(self) -> pl.DataFrame:
        if self._held is None:
            self._held = steps.load_table(self._fit, self._table)
        return self._held

    def _following(self, frame: pl.DataFrame, after: Any) -> pl.DataFrame:
        return frame if after is None else frame.slice(frame[self._key].search_sorted(after, side="right"))

    def _select(self, frame: pl.DataFrame) -> pl.DataFrame:
        def column(name: str) -> pl.Series:
            if name in frame:
                return frame[name]
            return pl.Series(name, dtype=store.dtype_of(self._table.c[name])).clear(len(frame))

        return pl.DataFrame(list(map(column, self._columns)))
