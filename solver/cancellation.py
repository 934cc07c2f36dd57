"""How long work outside a solve is stopped."""

from collections.abc import Callable

# Called between blocks of the work, which it can end by raising.
Check = Callable[[], object]


def go_on() -> None:
    """The check of work that nobody stops."""
