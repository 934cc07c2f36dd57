"""The measurements, and what each must show."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from benchmarks.accuracy import harmonic, markets, peers, tasks
from benchmarks.accuracy.peers import Peer
from benchmarks.accuracy.tasks import Task

SPLITS = 5
COVERAGE = (0.88, 0.92)
LIGHTGBM, GPBOOST, SIMPLE, HARMONIC = "LightGBM", "GPBoost", "simple pipeline", "harmonic"
# The geometric mean of the errors on maps, over each peer's.
MOST_MEAN_RATIO = 0.9
# The seconds of a job with a target for its time, over each peer's.
MOST_TIME_RATIOS = {LIGHTGBM: 3.0, GPBOOST: 0.1, SIMPLE: 10.0}


@dataclass(frozen=True)
class Case:
    """The error may be `most_error`, or without that, the best peer's."""

    name: str
    title: str
    load: Callable[[], Task]
    peers: Mapping[str, Peer]
    kind: Literal["map", "features", "labels"] = "map"
    labeled_percent: int = 80
    most_error: float | None = None
    is_timed: bool = False


_ON_MAPS = {LIGHTGBM: peers.lightgbm, GPBOOST: peers.gpboost}
CASES = (
    Case("accuracy-sacramento", "Sacramento", tasks.sacramento, _ON_MAPS),
    Case("accuracy-athens", "Athens", markets.athens, _ON_MAPS),
    Case("accuracy-ames", "Ames", markets.ames, _ON_MAPS),
    Case("accuracy-miami", "Miami", markets.miami, _ON_MAPS, is_timed=True),
    Case("accuracy-kingcounty", "King County", tasks.king_county, _ON_MAPS, is_timed=True),
    Case("accuracy-lucas", "Lucas County", markets.lucas_county, _ON_MAPS, is_timed=True),
    Case(
        "accuracy-words",
        "Cora with words, 10% labeled",
        tasks.cora_words,
        {SIMPLE: peers.diffused_words},
        "features",
        10,
        0.16,
        True,
    ),
    Case(
        "accuracy-minesweeper",
        "Minesweeper, 50% labeled",
        tasks.minesweeper,
        {SIMPLE: peers.trees_on_means},
        "features",
        50,
        0.08,
        True,
    ),
    Case(
        "accuracy-incomes",
        "County votes from incomes",
        tasks.county_votes_with_incomes,
        {LIGHTGBM: peers.lightgbm},
        "features",
    ),
    *(
        Case(
            f"accuracy-{name}-{percent}",
            f"{title}, {percent}% labeled",
            load,
            {HARMONIC: harmonic.propagate},
            "labels",
            percent,
        )
        for name, title, load in (
            ("counties", "County votes", tasks.county_votes),
            ("chameleon", "Chameleon", tasks.chameleon),
            ("cora", "Cora", tasks.cora),
        )
        for percent in (2, 10, 50)
    ),
)
NAMES = [case.name for case in CASES]
