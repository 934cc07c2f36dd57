"""How large an input may be. Each limit is raised by its `NETLASSO_*` environment variable."""

from functools import cache
from typing import Annotated

from pydantic import Field, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from netlasso.errors import Refusal, TooLarge


class Limits(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="NETLASSO_", env_ignore_empty=True)

    max_unpacked_bytes: PositiveInt = 2 * 1024**3
    max_model_bytes: PositiveInt = 8 * 1024**3
    max_json_bytes: PositiveInt = 256 * 1024**2
    max_node_bytes: PositiveInt = 4 * 1024**2
    max_lambdas: PositiveInt = 1000
    max_predict_rows: PositiveInt = 5_000_000
    max_columns: PositiveInt = 10_000
    # Python's JSON parser recurses, and gives up near 1,000 levels.
    max_nesting: Annotated[int, Field(ge=8, le=500)] = 100

    def check(
        self,
        setting: str,
        amount: int,
        what: str,
        advice: str = "Send less",
        field: str = "file",
        kind: type[Refusal] = TooLarge,
    ) -> None:
        """`what` has a `{}` for the amount."""
        if amount > getattr(self, setting):
            raise self.refusal(setting, what.format(amount), advice, field, kind)

    def refusal(
        self,
        setting: str,
        what: str,
        advice: str = "Send less",
        field: str = "file",
        kind: type[Refusal] = TooLarge,
    ) -> Refusal:
        limit = getattr(self, setting)
        detail = f"{what}, over the limit of {limit:,}. {advice}, or raise NETLASSO_{setting.upper()}."
        return kind(detail, field=field, limit=limit)


@cache
def limits() -> Limits:
    return Limits()
