"""What netlasso raises."""

# ruff: noqa: N818  (named for what is wrong)

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

_MAX_LISTED_ERRORS = 10


class NetlassoError(Exception):
    pass


class Refusal(NetlassoError):
    """`detail` says what failed and how to fix it; `members` say the same for programs."""

    def __init__(self, detail: str, **members: object) -> None:
        super().__init__(detail)
        self.detail = detail
        self.members = {name: value for name, value in members.items() if value is not None}


class Invalid(Refusal, ValueError):
    """Bad input. Give `field=` for an argument, or `column=`, `line=` and `value=` for a table."""


class TooLarge(Refusal, ValueError):
    """The input is over a limit."""


class Cancelled(NetlassoError):
    """A fit's callback asked it to stop."""


class OutOfTime(NetlassoError):
    """The time limit ended a fit before it had anything to show."""


class UnconvergedWarning(UserWarning):
    """A limit stopped a fit short of its tolerance. Its results can be read."""


class ReadingWarning(UserWarning):
    """A file was read, but some of it was skipped, renamed or in doubt."""


@contextmanager
def blaming(field: str, kind: type[Exception] = Refusal) -> Iterator[None]:
    """Name this field in whatever the block refuses."""
    try:
        yield
    except kind as error:
        raise Invalid(f"{field}: {error}", **getattr(error, "members", {}) | {"field": field}) from None


def quoted(values: Iterable[object], limit: int = 12) -> str:
    """List names or cells for a message, cut short where they are many or long."""
    texts = [str(value) for value in values]
    shown = ", ".join(repr(text if len(text) <= 60 else f"{text[:57]}...") for text in texts[:limit])
    return shown if len(texts) <= limit else f"{shown} and {len(texts) - limit} more"


def from_validation(errors: Sequence[Mapping[str, Any]]) -> Invalid:
    """Turn pydantic's errors into one that names each field."""
    listed = [{"field": _field(error), "detail": _message(error)} for error in errors[:_MAX_LISTED_ERRORS]]
    detail = " ".join(f"{item['field']}: {item['detail']}" for item in listed)
    return Invalid(detail, field=listed[0]["field"], errors=listed)


def _field(error: Mapping[str, Any]) -> str:
    location = list(error["loc"])
    if location[:1] in (["body"], ["query"], ["path"], ["header"]) and len(location) > 1:
        del location[0]
    if not location or error["type"] == "json_invalid":
        return "body"
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")


def _message(error: Mapping[str, Any]) -> str:
    if error["type"] == "json_invalid":
        return f"This is not valid JSON: {error['ctx']['error']}."
    if error["type"] == "extra_forbidden":
        return "There is no such field. The API's reference has the names."
    if isinstance(error.get("input"), bytes):
        return "Send JSON, with the header `Content-Type: application/json`."
    return f"{error['msg'].removeprefix('Value error, ').rstrip('.')}."
