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


def bases(rng, count):
    return "".join(rng.choice([*"ACGT"], count))


def turned(read):
    return read[::-1].translate(str.maketrans("ACGT", "TGCA"))


def barcoded(rng, count=300):
    """Return 13 barcodes, noisy reads, the barcode of each or -1, and the flanks."""
    barcodes, before, after = [bases(rng, 24) for _ in range(13)], bases(rng, 16), bases(rng, 6)
    answers, reads = rng.choice([-1, 0, 1, 2, 3, 12], count), []
    for answer in answers:
        end = bases(rng, rng.integers(8)) + before + barcodes[answer] + after if answer >= 0 else ""
        ends = [(end, ""), ("", end), (end, end)][rng.integers(3)]
        read = ends[0] + bases(rng, 250) + turned(ends[1])
        slips = zip(read, rng.choice(3, len(read), p=[0.93, 0.04, 0.03]), strict=True)
        reads.append("".join([base, "", base + "A"][slip] for base, slip in slips))
    return barcodes, reads, answers, (before, after)
