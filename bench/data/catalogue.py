"""Writes a catalogue whose records come in runs from one supplier, each with its own keys in its own order."""

import json
import os
import random

rng = random.Random(2)
WORDS = "crème brûlée jalapeño żurek smørrebrød 抹茶 김치 organic 500g \"extra\" açaí pâté börek fresh".split()
KEYS = ["sku", "title", "brand", "price", "stock", "organic", "grams", "added", "nutrition", "images", "ean"]
suppliers = [[key for key in rng.sample(KEYS, len(KEYS)) if key == "sku" or rng.random() < 0.85] for _ in range(40)]

with open("catalogue.jsonl", "w", encoding="utf-8") as file:
    keys = KEYS
    for i in range(round(700_000 * float(os.environ["scale"]))):
        if rng.random() < 0.05:
            keys = rng.choice(suppliers)
        values: dict[str, object] = {
            "sku": f"{i:08x}",
            "title": " ".join(rng.choices(WORDS, k=rng.randint(2, 12))),
            "brand": f"Marke {int(rng.paretovariate(0.7)) % 5000}",
            "price": round(rng.lognormvariate(1.5, 1), 2),
            "stock": rng.choice([None, 0, rng.randrange(5000)]),
            "organic": rng.random() < 0.2,
            "grams": rng.uniform(10, 2000),
            "added": f"2025-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
            "nutrition": {"kcal": rng.randrange(900), "fat": round(rng.random() * 40, 1)},
            "images": [f"img/{i}/{k}.jpg" for k in range(rng.randrange(3))],
            "ean": rng.randrange(10**13),
        }
        record = {key: values[key] for key in keys if key == "sku" or rng.random() < 0.9}
        file.write(json.dumps(record, ensure_ascii=False) + "\n")
