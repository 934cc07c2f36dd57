"""GeoJSON: a row per feature, with its properties, its id, and its place or its polygon."""

import json
from typing import Any

from netlasso.errors import Invalid, quoted
from netlasso.tables import crs, points
from netlasso.tables.expected import Shape
from netlasso.tables.formats.json_rows import Row, require_objects, tabulate
from netlasso.tables.schemas import Reading
from netlasso.tables.table import Table

# A feature's own members give way to a property of the same name.
_SECOND_NAMES = {
    "id": "feature.id",
    "geometry": "feature.geometry",
    "longitude": "geometry.longitude",
    "latitude": "geometry.latitude",
}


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
    has_polygons = any(
        _member(each.get("geometry"), "type") in ("Polygon", "MultiPolygon") for each in features
    )
    system = _system(documents[0], has_polygons=has_polygons)
    own_members = _polygon_members if has_polygons else _point_members
    properties = [_properties(feature, row) for row, feature in enumerate(features, start=1)]
    nested = {key: None for row in properties for key, value in row.items() if isinstance(value, list | dict)}
    plain = {key for row in properties for key, value in row.items() if isinstance(value, str | int | float)}
    skipped = [key for key in nested if key not in plain]
    names = {key: second if key in plain else key for key, second in _SECOND_NAMES.items()}
    dropped = {*skipped, *names.values()} - plain
    rows = [
        {key: value for key, value in given.items() if key not in dropped}
        | {names[key]: value for key, value in (_id_of(feature) | own_members(feature, row)).items()}
        for row, (feature, given) in enumerate(zip(features, properties, strict=True), start=1)
    ]
    printable = [name.encode(errors="replace").decode().replace("\0", "") for name in skipped]
    facts = {
        "skipped_columns": printable,
        "geometry_columns": {names["geometry"]: system} if has_polygons else {},
    }
    return tabulate(rows, reading.model_copy(update={"format": "geojson", **facts}), shape)


def _system(document: Any, *, has_polygons: bool) -> str | None:
    if (given := _member(document, "crs")) is None:
        return crs.DEGREES
    name, code, link = (_member(_member(given, "properties"), key) for key in ("name", "code", "href"))
    name = str(name or link or (f"EPSG:{code}" if code else given))
    if not has_polygons and not points.is_in_degrees(name):
        raise Invalid(
            f"The coordinates are in {quoted([name])}. Export them in degrees (EPSG:4326).", field="crs"
        )
    return crs.name_of(name) if has_polygons else crs.DEGREES


def _features(document: Any) -> list[Row]:
    is_collection = _member(document, "type") == "FeatureCollection"
    return require_objects(document.get("features") if is_collection else [document], "features")


def _properties(feature: Row, row: int) -> Row:
    properties = feature.get("properties") or {}
    if feature.get("type") != "Feature" or not isinstance(properties, dict):
        raise Invalid(f"Row {row} is not a `Feature` whose `properties` are an object.", line=row)
    return properties


def _id_of(feature: Row) -> Row:
    return {"id": feature["id"]} if "id" in feature else {}


def _polygon_members(feature: Row, row: int) -> Row:
    import shapely

    if (geometry := feature.get("geometry")) is None:
        return {"geometry": None}
    if (found := shapely.from_geojson(json.dumps(geometry), on_invalid="ignore")) is None:
        raise Invalid(f"Row {row} has no sound `geometry`. Each ring must end where it starts.", line=row)
    return {"geometry": shapely.to_wkb(found, hex=True, output_dimension=2)}


def _point_members(feature: Row, row: int) -> Row:
    geometry = feature.get("geometry")
    if geometry is not None and (kind := _member(geometry, "type")) != "Point":
        raise Invalid(
            f"Row {row} is a {quoted([kind])}, not a 'Point' or a 'Polygon'. Export a point for each.",
            line=row,
        )
    place = _member(geometry, "coordinates") or [None, None]
    if not isinstance(place, list) or len(place) < 2:
        raise Invalid(f"Row {row} must have the `coordinates` [longitude, latitude].", line=row)
    return {"longitude": place[0], "latitude": place[1]}


def _member(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None
