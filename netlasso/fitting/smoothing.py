"""Which columns are smoothed."""

from dataclasses import replace

from scipy import sparse

from netlasso.design.columns import Column, read_columns
from netlasso.design.design import Design
from netlasso.design.smoothed import SmoothedColumns
from netlasso.spec import ResolvedSpec, Spec
from netlasso.tables.table import Table
from solver.arrays import Floats

# More features than these are too many for a curve and a local slope each.
_MOST_FEATURES = 500


def for_wide_table(spec: Spec, table: Table) -> dict[str, object]:
    """The fields that move a wide table's numbers from `features` to `smoothed`."""
    is_open = (
        spec.chooses_lambda and (spec.shared, spec.slope_scale, spec.smoothed, spec.bounds) == (None,) * 4
    )
    if not (is_open or spec.smoothed) or len(spec.features) <= _MOST_FEATURES:
        return {}
    offered = set(spec.smoothed or spec.features).difference(spec.categorical)
    moved = dict.fromkeys(
        name for name in spec.features if name in offered and table.type_of(name) in ("number", "boolean")
    )
    if len(moved) <= _MOST_FEATURES:
        return {}
    return {
        "features": [name for name in spec.features if name not in moved],
        "smoothed": spec.smoothed or list(moved),
    }


def read(
    table: Table, spec: ResolvedSpec, design: Design, *, has_places: bool
) -> tuple[Design, sparse.csr_array | None]:
    """Those that the spec names, or else those that tuning is to try."""
    known = {
        column.name: (column, cells)
        for column, cells in zip(design.encoding.columns, design.values.T, strict=True)
    }
    names = spec.smoothed
    if names is None:
        # On a map, the neighbors' categories mostly name the place.
        idle = ("date", "category", "code") if has_places else ("date",)
        names = [
            name for name, (column, _) in known.items() if column.kind not in idle and name != spec.exposure
        ]
    if not names:
        return design, None

    def cells_of(name: str) -> tuple[Column, Floats]:
        column = Column.learn(table, name, design.labeled_rows, name in spec.categorical)
        return column, read_columns(table, [column])[:, 0]

    columns, matrix = SmoothedColumns.learn(
        (known.get(name) or cells_of(name) for name in names), design.labeled_rows
    )
    return replace(design, encoding=design.encoding.changed(smoothed=columns)), matrix
