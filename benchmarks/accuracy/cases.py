"""The measurements, and what each must show."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.accuracy import harmonic, tasks
from benchmarks.accuracy.tasks import Mask, Task
from benchmarks.instance import Floats

SPLITS = 5
COVERAGE = (0.88, 0.92)
MOST_SINGLE_SOLVES = 15

Peers = Callable[[Task, Mask], dict[str, Floats]]


def ensembles(task: Task, labeled: Mask) -> dict[str, Floats]:
    from benchmarks.accuracy import trees  # Nothing else needs scikit-learn.

    return trees.predict(task, labeled)


def propagation(task: Task, labeled: Mask) -> dict[str, Floats]:
    return {"harmonic": harmonic.propagate(task, labeled)}


@dataclass(frozen=True)
class Case:
    """The error must lie `margin` below the best peer's. A variant of a case has its peers, and no target."""

    name: str
    title: str
    load: Callable[[], Task]
    peers: Peers = ensembles
    margin: float = 0.0
    labeled_percent: int = 80
    variant_of: Case | None = None

    @property
    def has_only_labels(self) -> bool:
        return self.peers is propagation


KING_COUNTY = Case("accuracy-kingcounty-default", "King County", tasks.king_county, margin=0.08)
SEARCH = "accuracy-kingcounty-search"
CASES = (
    Case("accuracy-sacramento", "Sacramento", tasks.sacramento),
    Case("accuracy-counties-incomes", "County votes from incomes", tasks.county_votes_with_incomes),
    KING_COUNTY,
    Case(
        "accuracy-kingcounty-coordinates",
        "King County, coordinates shared",
        tasks.king_county_sharing_coordinates,
        variant_of=KING_COUNTY,
    ),
    *(
        Case(
            f"accuracy-{name}-{percent}",
            f"{title}, {percent}% labeled",
            load,
            propagation,
            labeled_percent=percent,
        )
        for name, title, load in (
            ("counties", "County votes", tasks.county_votes),
            ("chameleon", "Chameleon", tasks.chameleon),
            ("cora", "Cora", tasks.cora),
        )
        for percent in (2, 10, 50)
    ),
)
NAMES = [*(case.name for case in CASES), SEARCH]
