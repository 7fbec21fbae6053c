"""Writes the log of an app, in which each kind of event has keys of its own, and text is escaped as ASCII."""

import json
import os
import random

rng = random.Random(3)
TERMS = "shoes röcke téléphone рюкзак 雨傘 sale kids 42 blue size zapatos niño".split()

with open("unseen/clicks.jsonl", "w", encoding="utf-8") as file:
    for i in range(round(900_000 * float(os.environ["scale"]))):
        kind = rng.choices(["view", "search", "buy", "ping"], [60, 20, 5, 15])[0]
        record: dict[str, object] = {"id": i, "kind": kind, "session": f"{rng.getrandbits(64):016x}"}
        if rng.random() < 0.6:
            record["member"] = int(rng.paretovariate(0.4)) % 1_000_000
        record["device"] = {"os": rng.choice(["android", "ios", "web"]), "width": rng.choice([360, 390, 1920])}
        if kind == "view":
            record["page"] = f"https://shop.example/p/{int(rng.paretovariate(0.5)) % 90_000}?ref={rng.randrange(50)}"
            record["seconds"] = rng.expovariate(0.05) if rng.random() < 0.9 else None
        elif kind == "search":
            record["query"] = " ".join(rng.choices(TERMS, k=rng.randint(1, 6)))
            record["hits"] = rng.randrange(2000)
        elif kind == "buy":
            record["items"] = [rng.randrange(90_000) for _ in range(rng.randint(1, 5))]
            record["value"] = round(rng.lognormvariate(3.5, 0.8), 2)
        file.write(json.dumps(record, separators=(",", ":")) + "\n")
