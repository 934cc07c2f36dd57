"""The example of `netlasso serve --demo`, sent through the public API like any user's data.

Homes lie in a generated town whose districts differ in price. Size and age count alike everywhere, and one
home in five has no price.
"""

import json
import logging
import math
import random
from typing import Any

from app.client import Client, Job, NetlassoError
from app.config import Settings

log = logging.getLogger(__name__)

NAME = "demo"
N_HOMES = 1500
# Each district's center and radius in kilometers, and the price of a new home of 100 m² there.
DISTRICTS = [
    (0.0, 0.0, 1.5, 520e3),
    (3.4, 1.3, 1.6, 390e3),
    (-3.3, 1.4, 1.6, 300e3),
    (2.3, -2.2, 1.3, 240e3),
    (-2.4, -1.9, 1.3, 440e3),
]
DEGREES_PER_KILOMETER = 0.009
NOISE = 0.1
SPEC: dict[str, Any] = {
    "name": NAME,
    "graph": {"latitude": "latitude", "longitude": "longitude"},
    "target": "price",
    "transform": "log",
    "shared": ["area", "age"],
    # Trees would only make the first start longer.
    "boost": False,
}
NEW_HOME = {"nodes": [{"values": {"latitude": 0, "longitude": 0, "area": 100, "age": 0}}]}


def show_demo(url: str, settings: Settings) -> None:
    if settings.read_keys and not settings.api_keys:
        log.warning("The demo was skipped: it needs a key in NETLASSO_API_KEYS to upload its data.")
        return
    key = settings.api_keys[0].get_secret_value() if settings.api_keys else None
    try:
        with Client(url, key, patience=0) as client:
            job = (_earlier_job(client) or _submit(client)).wait(progress=False)
    except NetlassoError as error:
        log.warning("The demo failed: %s", error)
        return
    # The shell fills in the key, so that it is never printed.
    curl = 'curl -H "Authorization: Bearer ${NETLASSO_API_KEYS%%,*}"' if key else "curl"
    job_url = f"{url}/v1/jobs/{job.id}"
    log.info(
        f"\nThe demo has valued {N_HOMES:,} homes of a generated town. See it at {url}/#/jobs/{job.id}\n"
        "Or value another home from here:\n\n"
        f"  {curl} {job_url}/predict -H 'Content-Type: application/json' -d '{json.dumps(NEW_HOME)}'\n"
    )


def _earlier_job(client: Client) -> Job | None:
    usable = (job for job in client.jobs(name=NAME) if job.state in ("queued", "running", "succeeded"))
    # A user's own job may bear the same name.
    return next((job for job in usable if SPEC.items() <= job.spec.items()), None)


def _submit(client: Client) -> Job:
    generator = random.Random(0)
    homes = json.dumps([_home(generator) for _ in range(N_HOMES)]).encode()
    return client.submit(client.dataset(homes, name=NAME), **SPEC)


def _home(generator: random.Random) -> dict[str, float | None]:
    east, north, radius, level = generator.choice(DISTRICTS)
    distance, angle = radius * math.sqrt(generator.random()), generator.uniform(0, math.tau)
    place = east + distance * math.cos(angle), north + distance * math.sin(angle)
    area, age = round(generator.triangular(50, 170, 90)), generator.randrange(100)
    # A home is worth least in middle age.
    price = level * (area / 100) ** 0.6 * (1 - 0.2 * math.sin(age / 35)) * generator.lognormvariate(0, NOISE)
    longitude, latitude = (round(kilometers * DEGREES_PER_KILOMETER, 5) for kilometers in place)
    known = {"latitude": latitude, "longitude": longitude, "area": area, "age": age}
    return known | {"price": round(price, -3) if generator.random() < 0.8 else None}
