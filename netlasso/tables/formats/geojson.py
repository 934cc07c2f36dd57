"""GeoJSON points: a row per feature, with its properties, its id and its place."""

from typing import Any

from netlasso.errors import Invalid, quoted
from netlasso.tables import points
from netlasso.tables.formats.json_rows import Row, require_objects, tabulate
from netlasso.tables.schemas import Reading
from netlasso.tables.shape import Shape
from netlasso.tables.table import Table

# A feature's own members give way to a property of the same name.
_SECOND_NAMES = {"id": "feature.id", "longitude": "geometry.longitude", "latitude": "geometry.latitude"}


def recognizes(document: Any) -> bool:
    kind = _member(document, "type")
    return (kind == "FeatureCollection" and "features" in document) or (
        kind == "Feature" and "geometry" in document
    )


def read(documents: list[Any], reading: Reading, shape: Shape) -> Table:
    if shape.is_edge_list:
        raise Invalid(
            "GeoJSON holds places, not edges. Upload it as a dataset, and give the job "
            '`"graph": {"latitude": "latitude", "longitude": "longitude"}`.',
            field="file",
        )
    features = [feature for document in documents for feature in _features(document)]
    properties = [_properties(feature, row) for row, feature in enumerate(features, start=1)]
    nested = {key: None for row in properties for key, value in row.items() if isinstance(value, list | dict)}
    plain = {key for row in properties for key, value in row.items() if isinstance(value, str | int | float)}
    skipped = [key for key in nested if key not in plain]
    names = {key: second if key in plain else key for key, second in _SECOND_NAMES.items()}
    dropped = {*skipped, *names.values()} - plain
    rows = [
        {key: value for key, value in given.items() if key not in dropped}
        | {names[key]: value for key, value in _own_members(feature, row).items()}
        for row, (feature, given) in enumerate(zip(features, properties, strict=True), start=1)
    ]
    printable = [name.encode(errors="replace").decode().replace("\0", "") for name in skipped]
    return tabulate(
        rows, reading.model_copy(update={"format": "geojson", "skipped_columns": printable}), shape
    )


def _features(document: Any) -> list[Row]:
    if (crs := _member(document, "crs")) is not None:
        name, code, link = (_member(_member(crs, "properties"), key) for key in ("name", "code", "href"))
        name = str(name or link or (f"EPSG:{code}" if code else crs))
        if not points.is_in_degrees(name):
            raise Invalid(
                f"The coordinates are in {quoted([name])}. Export them in degrees (EPSG:4326).",
                field="crs",
            )
    is_collection = _member(document, "type") == "FeatureCollection"
    return require_objects(document.get("features") if is_collection else [document], "features")


def _properties(feature: Row, row: int) -> Row:
    properties = feature.get("properties") or {}
    if feature.get("type") != "Feature" or not isinstance(properties, dict):
        raise Invalid(f"Row {row} is not a `Feature` whose `properties` are an object.", line=row)
    return properties


def _own_members(feature: Row, row: int) -> Row:
    geometry = feature.get("geometry")
    if geometry is not None and (kind := _member(geometry, "type")) != "Point":
        raise Invalid(
            f"Row {row} is a {quoted([kind])}, not a 'Point'. Export a point for each, such as its center.",
            line=row,
        )
    place = _member(geometry, "coordinates") or [None, None]
    if not isinstance(place, list) or len(place) < 2:
        raise Invalid(f"Row {row} must have the `coordinates` [longitude, latitude].", line=row)
    named = {"id": feature["id"]} if "id" in feature else {}
    return named | {"longitude": place[0], "latitude": place[1]}


def _member(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None
