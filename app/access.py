"""/v1/access"""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from app.config import settings
from app.web.auth import may_write

router = APIRouter(prefix="/v1", tags=["access"])


class Access(BaseModel):
    may_write: bool = Field(description="False for a read key.", examples=[True])


@router.get("/access")
async def read_access(request: Request) -> Access:
    """What the caller's key allows, so that a page can hide what would be refused."""
    return Access(may_write=may_write(settings(), request.headers.get("authorization", "")))
