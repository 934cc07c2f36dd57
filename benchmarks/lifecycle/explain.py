"""What `explain` costs beside a plain prediction, on a tuned model of King County."""

import statistics
from collections.abc import Callable
from typing import Any

import netlasso
from benchmarks.accuracy.tasks import king_county
from benchmarks.figures import Figure, timed

_MANY, _MOST_TIMES = 10_000, 5


def measure(seed: int) -> list[Figure]:
    task = king_county()
    sales = task.table.sample(fraction=1, shuffle=True, seed=seed)
    model = netlasso.fit(sales[_MANY:].write_csv().encode(), progress=False, **task.spec)
    listings = sales[:_MANY].select(task.columns)
    one, table = listings.row(0, named=True), listings.write_csv().encode()
    return [
        _compared("one row", lambda explain: model.predict_one(one, explain=explain), 200),
        _compared(f"{_MANY:,} rows", lambda explain: model.predict(table, explain=explain), 5),
        Figure("`importance` of that model, the first time", timed(model.importance)[1], "s"),
    ]


def _compared(what: str, predict: Callable[[bool], Any], rounds: int) -> Figure:
    """The two take turns, so that the machine's other work weighs on both alike."""
    seconds = [[timed(predict, explain)[1] for explain in (True, False)] for _ in range(rounds)]
    explained, plain = (1000 * statistics.median(each) for each in zip(*seconds, strict=True))
    return Figure(
        f"`explain` of {what} of King County", explained, "ms", plain, "plain `predict`", _MOST_TIMES
    )
