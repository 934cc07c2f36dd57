"""The list of a model's regions."""

import numpy as np
import polars as pl

from netlasso.contents.contents import Contents
from netlasso.design.regions import NO_REGION, FoundRegions, coefficient_keys
from netlasso.errors import Invalid
from netlasso.graphs import time
from netlasso.results import fields, outlines
from netlasso.results.fields import Integers
from netlasso.results.listing import Listing


def listing(contents: Contents) -> Listing:
    if (regions := contents.regions()) is None:
        raise Invalid(
            'This fit has no regions. Fit it with `regions`, as a count or "auto".', field="regions"
        )
    spec, encoding = contents.manifest.spec, contents.manifest.encoding
    keys = encoding.modeled_classes, coefficient_keys(spec, encoding)
    frame = sizes(contents, regions).with_columns(
        coefficients=fields.numbers(regions.coefficients, *keys),
        standard_errors=fields.numbers(regions.standard_errors, *keys, may_be_null=False),
        score=fields.numbers(regions.scores),
        **periods(contents, regions),
    )
    return Listing(
        len(frame),
        frame.__getitem__,
        6 + 2 * regions.coefficients.shape[1],
        outlines.of_regions(contents, regions),
    )


def sizes(contents: Contents, regions: FoundRegions) -> pl.DataFrame:
    count, own = len(regions.scores), regions.of_nodes
    members = {"size": own != NO_REGION, "n_labeled": (own != NO_REGION) & contents.design().labeled_nodes}
    counts = {name: np.bincount(own[mask], minlength=count) for name, mask in members.items()}
    return pl.DataFrame({"region": np.arange(count), **counts}).cast(pl.Int32)


def periods(contents: Contents, regions: FoundRegions) -> dict[str, pl.Series]:
    """Dates as text, and other times as numbers."""
    if (axis := contents.graph.time_axis) is None:
        return {}
    column = contents.manifest.encoding.place_columns[contents.graph.column_of_axis(axis)]
    spans = zip(("start", "end"), regions.spans(contents.places()[:, axis]), strict=True)
    return {
        name: time.spelled(each, column) if column.kind == "date" else fields.numbers(each)
        for name, each in spans
    }


def field(contents: Contents, nodes: Integers) -> dict[str, pl.Series]:
    """The `region` of these nodes, if the model has any."""
    regions = contents.regions()
    return {} if regions is None else {"region": fields.whole(regions.of_nodes[nodes])}
