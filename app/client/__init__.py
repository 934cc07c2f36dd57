"""The Python client. It loads neither the solver nor the server."""

from app.client.client import Client
from app.client.errors import JobError, ServerError, UnreachableError
from app.client.job import Job
from app.client.named_model import NamedModel
from app.uploads.schemas import Dataset, Graph
from netlasso.errors import NetlassoError, UnconvergedWarning

__all__ = [
    "Client",
    "Dataset",
    "Graph",
    "Job",
    "JobError",
    "NamedModel",
    "NetlassoError",
    "ServerError",
    "UnconvergedWarning",
    "UnreachableError",
]
