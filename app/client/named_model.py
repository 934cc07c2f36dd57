"""A name that points at a job."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from pydantic import PrivateAttr

from app.client.connection import Connection
from app.client.job import Job
from app.named_models.schemas import ModelStatus
from netlasso.output import Target
from netlasso.spec import as_json
from netlasso.tables.sources import Source

if TYPE_CHECKING:
    import polars as pl


class _Served(Job):
    """A job's calls, sent to a name. It has none of a job's fields."""

    _path: str = PrivateAttr()

    def _call(self, method: str, path: str = "", **request: Any) -> bytes:
        return self._connection.call(method, self._path + path, **request)


class NamedModel(ModelStatus):
    """The fields are as of the last `refresh` or `rollback`. Scoring uses the job that serves right now."""

    _served: _Served = PrivateAttr()

    @classmethod
    def of(cls, status: bytes | Mapping[str, Any], connection: Connection) -> Self:
        model = cls.model_validate_json(status) if isinstance(status, bytes) else cls.model_validate(status)
        model._served = served = _Served.model_construct()  # type: ignore[call-arg]
        served._connection, served._path = connection, f"/models/{model.name}"
        return model

    def __repr__(self) -> str:
        return f"<NamedModel {self.name} {self.job}>"

    def __str__(self) -> str:
        return f"Model {self.name} points at job {self.job}"

    def refresh(self) -> Self:
        return self._update(self._served._call("GET"))

    def rollback(self) -> Self:
        """Leave `job` for the one before. If the name has been moved elsewhere meanwhile, that is a 409."""
        return self._update(self._served._call("POST", "/rollback", body=as_json({"from": self.job})))

    def delete(self) -> None:
        """With its history. Its jobs stay."""
        self._served._connection.delete(self._served._path)

    def predict(self, table: Source, **options: Any) -> pl.DataFrame:
        return self._served.predict(table, **options)

    def predict_into(self, table: Source, target: Target, **options: Any) -> None:
        self._served.predict_into(table, target, **options)

    def predict_one(self, values: Mapping[str, Any] | None = None, **options: Any) -> dict[str, Any]:
        return self._served.predict_one(values, **options)

    def evaluate(self, table: Source, **options: Any) -> dict[str, Any]:
        return self._served.evaluate(table, **options)

    def _update(self, status: bytes) -> Self:
        vars(self).update(vars(ModelStatus.model_validate_json(status)))
        return self
