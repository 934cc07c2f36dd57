"""A fit's progress as a bar, in a terminal or a notebook."""

import sys
from typing import Any, Self

from netlasso.report import Progress

_FORMAT = "{desc:<8}{percentage:3.0f}% |{bar}| {elapsed}{postfix}"


class ProgressBar:
    """It appears with the first `show`, and leaves nothing behind."""

    def __init__(self, is_wanted: bool | None) -> None:
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self.is_shown = is_watched if is_wanted is None else is_wanted
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def show(self, progress: Progress) -> None:
        if not self.is_shown:
            return
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(total=1.0, bar_format=_FORMAT, leave=False, miniters=0, dynamic_ncols=True)
        self._bar.desc = progress.phase
        self._bar.set_postfix_str("" if progress.gap is None else f"gap {progress.gap:.0e}", refresh=False)
        self._bar.update(min(progress.fraction, 1.0) - self._bar.n)
