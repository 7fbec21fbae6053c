"""Writes orders as JSON Lines, each with an array of line items. Some keys follow that array, and some arrays are empty."""

import json
import os
import random
from datetime import date, timedelta

rng = random.Random(1)
CITIES = ["Zürich", "東京", "São Paulo", "Kraków", "Austin", "Lyon"]
WORDS = ["steel", "oak", "lamp", "chair", "cable", "blue", "large", "kettle", "spare", "garden"]


def item() -> dict[str, object]:
    members: dict[str, object] = {
        "sku": f"SKU-{rng.randrange(50_000):05d}",
        "name": " ".join(rng.sample(WORDS, 3)),
        "quantity": rng.randint(1, 12),
        "price": rng.randrange(50, 90_000) / 100,
    }
    if rng.random() < 0.2:
        members["options"] = {"gift": rng.random() < 0.5, "colours": rng.sample(WORDS, 2)}
    return members


def order(i: int) -> str:
    members = {
        "id": i,
        "day": (date(2025, 1, 1) + timedelta(days=i // 1500)).isoformat(),
        "customer": {"id": rng.randrange(10**6), "city": rng.choice(CITIES)},
        "items": [item() for _ in range(rng.choice([0, 1, 1, 2, 2, 3, 4, 5, 7, 12]))],
        "status": rng.choice(["paid", "shipped", "refunded"]),
    }
    return json.dumps(members, ensure_ascii=False, separators=(",", ":"))


with open("baskets.jsonl", "w", encoding="utf-8") as file:
    file.writelines(order(i) + "\n" for i in range(round(400_000 * float(os.environ["scale"]))))
