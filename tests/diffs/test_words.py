from editlearn.display._words import changed_words


def test_pieces_add_up_to_both_texts(rng):
    words, marked = ["one", "two", "three", "é", ",", "10"], 0
    for _ in range(300):
        old = [*rng.choice(words, rng.integers(30))]
        start, stop = sorted(rng.integers(len(old) + 1, size=2))
        new = [*old[:start], *rng.choice(words, rng.integers(3)), *old[stop:]]
        texts = " ".join(old), " ".join(new)
        if pieces := changed_words(*texts):
            marked += 1
            assert tuple(map("".join, zip(*pieces, strict=True))) == texts
    assert marked > 100


def test_short_or_unlike_texts_are_shown_whole():
    assert changed_words('"red bolt"', '"red nut"') is None
    assert changed_words("a text that has little to do", "with another one of some length") is None
