"""The measurements: every scenario in every market."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.accuracy import markets
from benchmarks.accuracy.tasks import Task, king_county
from benchmarks.scenarios import splits


@dataclass(frozen=True)
class Scenario:
    name: str
    title: str
    split: Callable[[Task, int], splits.Split]


@dataclass(frozen=True)
class Case:
    market: str
    load: Callable[[], Task]
    scenario: Scenario


RANDOM = Scenario("random", "Random rows", splits.random_rows)
LATER = Scenario("later", "Later sales", splits.later_sales)
NEIGHBORHOODS = Scenario("neighborhoods", "Unlabeled neighborhoods", splits.neighborhoods)
REPEATS = Scenario("repeats", "Repeated rows", splits.repeated_rows)
SCENARIOS = (RANDOM, LATER, NEIGHBORHOODS, REPEATS)

CASES = {
    f"scenarios-{name}-{scenario.name}": Case(market, load, scenario)
    for name, market, load in (
        ("kingcounty", "King County", king_county),
        ("miami", "Miami", markets.miami),
        ("lucas", "Lucas County", markets.lucas_county),
        ("ames", "Ames", markets.ames),
    )
    for scenario in SCENARIOS
}
NAMES = list(CASES)
