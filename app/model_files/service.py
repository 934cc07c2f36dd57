from dataclasses import replace
from typing import BinaryIO

from app.db import transaction
from app.jobs import store as jobs
from app.jobs.schemas import Job
from app.results import store, storing
from netlasso.contents import archive
from netlasso.model import Model


def create(file: BinaryIO, name: str | None) -> Job:
    contents = archive.read(file)
    if name is not None:
        spec = contents.manifest.spec.model_copy(update={"name": name})
        contents = replace(contents, manifest=contents.manifest.model_copy(update={"spec": spec}))
    resolved = {"dataset": None, "graph": None, **Model(contents).resolved, "warm_start": None, "refit": None}
    with transaction() as connection:
        store.check_room(connection)
        ending = storing.keep(connection, contents, has_uploaded_graph=False)
        return Job.model_validate(jobs.create_ended(connection, resolved, ending))
