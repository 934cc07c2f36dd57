"""The steps of a path that are kept as chunks. Their tables are worked out again when they are read."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import sqlalchemy as sa

from app.jobs import planning
from app.results import store
from app.results.cache import cached, size_of
from app.results.fits import Fit
from app.results.points import Point
from app.results.tabulation import Tabulation
from netlasso.design.design import Design


@cached
def load_point(fit: Fit) -> Point:
    with fit.reading() as connection:
        frames = store.read_chunks(connection, fit.result_id, fit.step)
    return Point.from_frames(frames)


@cached
def load_table(fit: Fit, table: sa.Table) -> pl.DataFrame:
    return Tabulation(fit.spec, load_design(fit), load_point(fit)).of(table)


def load_design(fit: Fit) -> Design:
    return _read_design(fit.at_default_step()).design


@dataclass(frozen=True)
class _SizedDesign:
    design: Design

    def estimated_size(self) -> float:
        arrays = (value for value in vars(self.design).values() if isinstance(value, np.ndarray))
        return size_of(self.design.nodes) + sum(array.nbytes for array in arrays)


@cached
def _read_design(fit: Fit) -> _SizedDesign:
    with fit.reading() as connection:
        return _SizedDesign(replace(planning.load_design(connection, fit.spec), encoding=fit.encoding))
