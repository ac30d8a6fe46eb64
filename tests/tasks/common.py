import numpy as np

import editlearn as el
from tests.oracles import random_strings


def people(rng, count):
    """Return records with rare surnames and common towns."""
    given, family = (random_strings(rng, "aeioulmnrstbdk", count, 5, 9) for _ in range(2))
    towns = rng.choice(["Leeds", "York", "Hull"], count).tolist()
    years = rng.integers(1930, 2010, count).tolist()
    rows = zip(given, family, towns, years, strict=True)
    return [el.Record(name=f"{a} {b}", town=town, born=year) for a, b, town, year in rows]


def retyped(rng, person):
    """Turn the name round, drop a letter, and perhaps the town."""
    name = " ".join(person["name"].split()[::-1]).upper()
    place = rng.integers(len(name))
    town = person["town"] if rng.random() < 0.7 else None
    return el.Record(name=name[:place] + name[place + 1 :], town=town, born=person["born"])


def signed_pairs(rng, count):
    """Return matches, and as many relatives, who differ in their given name and year."""
    known, others = people(rng, count), people(rng, count)
    relatives = (
        el.Record(name=f"{b['name'].split()[0]} {a['name'].split()[1]}", town=a[1], born=b[2])
        for a, b in zip(known, others, strict=True)
    )
    pairs = [(retyped(rng, x), y) for x, y in zip([*known, *relatives], known * 2, strict=True)]
    return pairs, np.repeat([1, -1], count)
