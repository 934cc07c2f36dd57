"""The arguments of `predict_one` as a batch. The client shares this, so it needs no solver."""

import math
from collections.abc import Mapping
from typing import Any

from netlasso.spec import as_json


def batch_of_one(
    values: Mapping[str, Any] | None,
    node: str | int | None,
    neighbors: Mapping[Any, float] | None,
    method: str,
) -> bytes:
    given = neighbors and [{"node": other, "weight": weight} for other, weight in neighbors.items()]
    cells = values and {column: None if _is_nan(cell) else cell for column, cell in values.items()}
    return as_json({"nodes": [{"node": node, "values": cells, "neighbors": given or None}], "method": method})


def _is_nan(cell: object) -> bool:
    return isinstance(cell, float) and math.isnan(cell)
