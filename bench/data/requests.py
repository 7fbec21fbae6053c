"""Writes a log of requests as JSON Lines. Most keys are optional, and three services each order them their own way.

One record in five has its keys shuffled, and one service escapes what is not ASCII.
"""

import json
import os
import random
from datetime import UTC, datetime, timedelta

rng = random.Random(1)
START = datetime(2025, 3, 1, tzinfo=UTC)
CITIES = ["Zürich", "東京", "São Paulo", "Kraków", "Austin", "Москва"]
ERRORS = ['upstream said "no"', "timeout after 30 s", "C:\\spool is full\n  at write()"]


def record(i: int) -> str:
    service = rng.randrange(3)
    always: dict[str, object] = {
        "ts": (START + timedelta(milliseconds=37 * i)).isoformat(timespec="milliseconds"),
        "service": ("api", "web", "billing")[service],
        "path": f"/v1/items/{int(rng.paretovariate(0.4)) % 100_000}",
        "status": rng.choice([200] * 12 + [201, 304, 404, 500]),
    }
    optional: list[tuple[float, str, object]] = [
        (0.9, "seconds", rng.lognormvariate(-3, 1.2)),
        (0.7, "bytes", int(rng.expovariate(1 / 9000))),
        (0.6, "user", {"id": rng.randrange(10**6), "city": rng.choice([*CITIES, None])}),
        (0.5, "trace", f"{rng.getrandbits(128):032x}"),
        (0.3, "cached", rng.choice([True, False, None])),
        (0.2, "tags", rng.sample(["beta", "eu", "retry", "mobile"], 2)),
        (0.06, "error", rng.choice(ERRORS)),
    ]
    members = [*always.items(), *((key, value) for share, key, value in optional if rng.random() < share)]
    if rng.random() < 0.2:
        rng.shuffle(members)
    elif service == 1:
        members.sort(key=lambda member: member[0])
    elif service == 2:
        members.reverse()
    return json.dumps(dict(members), ensure_ascii=service == 1, separators=None if service == 1 else (",", ":"))


with open("requests.jsonl", "w", encoding="utf-8") as file:
    file.writelines(record(i) + "\n" for i in range(round(800_000 * float(os.environ["scale"]))))
