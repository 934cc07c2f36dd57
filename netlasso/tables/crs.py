"""Coordinate reference systems, each named by its code, or else by its WKT."""

import json
import re
from functools import lru_cache
from typing import Any

import numpy as np

from netlasso.errors import Invalid, quoted

DEGREES = "EPSG:4326"
# PROJ would open the file, or fetch the grid, that one of these names.
_NAMES_A_FILE = re.compile(r"(?i)\+init|grids|PARAMETERFILE|GEOIDMODEL|\+file|\+model|\.(?:gsb|gtx|tiff?)\b")
_CODE = re.compile(r"(?i)^(?:urn:ogc:def:crs:)?(EPSG|ESRI|OGC):(?:[0-9.]*:)?(\w+)$")


def refuse_references(definition: str) -> None:
    if _NAMES_A_FILE.search(definition):
        raise Invalid(
            "The file's coordinate system refers to another file, which is never opened. "
            "Export it in a system that has an EPSG code.",
            field="crs",
        )


def name_of(definition: str | dict[str, Any] | None) -> str | None:
    """From a code, WKT or PROJJSON."""
    import pyproj

    if not definition:
        return None
    refuse_references(text := definition if isinstance(definition, str) else json.dumps(definition))
    try:
        if code := _CODE.match(text):
            crs = pyproj.CRS.from_authority(*map(str.upper, code.groups()))
        else:
            crs = pyproj.CRS.from_json(text) if text.startswith("{") else pyproj.CRS.from_wkt(text)
    except pyproj.exceptions.CRSError:
        reason = "is not known. Export the file in one that has an EPSG code"
        raise Invalid(f"The coordinate system {quoted([text])} {reason}.", field="crs") from None
    authority = crs.to_authority(min_confidence=90)
    name = ":".join(authority) if authority else crs.to_wkt()
    return DEGREES if name == "OGC:CRS84" else name


@lru_cache(maxsize=32)
def is_geographic(name: str) -> bool:
    import pyproj

    return pyproj.CRS(name).is_geographic


def as_json(name: str | None) -> dict[str, Any] | None:
    import pyproj

    return None if name is None else pyproj.CRS(name).to_json_dict()


def converted(shapes: np.ndarray, source: str | None, target: str | None) -> np.ndarray:
    """Where either system is unknown, they are taken to be the same."""
    import pyproj
    import shapely

    if source is None or target is None or source == target:
        return shapes
    try:
        transformer = pyproj.Transformer.from_crs(source, target, always_xy=True)
    except pyproj.exceptions.ProjError:
        raise Invalid(
            f"Coordinates in {quoted([source])} cannot be converted to {quoted([target])}."
        ) from None
    return np.asarray(shapely.transform(shapes, transformer.transform, interleaved=False))
