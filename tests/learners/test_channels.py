"""Each model, under each alignment, finds the channel that made its pairs."""

import numpy as np
import pytest

import editlearn as el
from tests.oracles import random_strings

BASES, OTHER_STRAND = "ACGT", str.maketrans("ACGT", "TGCA")
TRANSITION, TRANSVERSION, OPEN_INSERTION, OPEN_DELETION = 0.05, 0.005, 0.015, 0.04


def noisy(rng, text, goes_on):
    """Copy a text. A deletion `goes_on`, and an insertion half as often; with 0, as they open."""
    written, is_lost = [], False
    for base in text:
        chance = OPEN_INSERTION
        while rng.random() < chance:
            written.append(BASES[rng.integers(4)])
            chance, is_lost = goes_on / 2 if goes_on else OPEN_INSERTION, False
        if not (is_lost := rng.random() < (goes_on if is_lost and goes_on else OPEN_DELETION)):
            chances = TRANSVERSION, TRANSVERSION + TRANSITION, 2 * TRANSVERSION + TRANSITION
            step = np.searchsorted(chances, rng.random()) + 1
            written.append(BASES[(BASES.index(base) + step) % 4])
    return "".join(written)


def pairs_for(rng, method, goes_on, strand="forward"):
    """Return pairs in which a noisy copy and its original lie as the method expects."""
    pairs = []
    for core in random_strings(rng, BASES, 200, 60, 70):
        read, (head, tail) = noisy(rng, core, goes_on), random_strings(rng, BASES, 2, 10, 25)
        head *= method in ("infix", "suffix", "contains")
        tail *= method in ("infix", "prefix", "contains")
        pair = (head + read + tail, core) if method == "contains" else (read, head + core + tail)
        is_turned = strand == "both" and rng.random() < 0.5
        pairs.append((pair[0].translate(OTHER_STRAND)[::-1] if is_turned else pair[0], pair[1]))
    return pairs


def assert_recovered(model, goes_on):
    c, w = model.probabilities_, np.exp(-model.costs_.gap_open)
    shares = c[1:, 1:] / c[1:, 1:].sum(axis=1, keepdims=True)
    found = [np.roll(shares, -step, axis=1).diagonal().mean() for step in (1, 2, 3)]
    np.testing.assert_allclose(found, [TRANSVERSION, TRANSITION, TRANSVERSION], 0.15, 0.003)
    # Of a symbol of the reference, the weights of a gap beside that of a substitution.
    is_joint = c.sum() < 2
    kept = c[1:, 1:].sum() / (1 if is_joint else 4)
    inserted, deleted = c[0, 1:].sum(), c[1:, 0].sum() / (1 if is_joint else 4)
    assert w * inserted / kept == pytest.approx(OPEN_INSERTION * (1 - goes_on / 2), rel=0.25)
    assert w * deleted / kept == pytest.approx(OPEN_DELETION * (1 - goes_on), rel=0.25)
    if goes_on:
        assert deleted == pytest.approx(goes_on, abs=0.08)


MODELS = {"conditional": {}, "joint": {"model": "joint"}, "affine": {"gap_open": "learn"}}


@pytest.mark.parametrize("method", ["global", "infix", "prefix", "suffix", "contains"])
@pytest.mark.parametrize("name", MODELS)
def test_em_recovers_the_channel(rng, name, method):
    goes_on = 0.4 if name == "affine" else 0
    pairs = pairs_for(rng, method, goes_on)
    model = el.StochasticEditDistance(**MODELS[name], method=method).fit_pairs(pairs)
    assert_recovered(model, goes_on)
    assert model.converged_
    assert np.all(np.diff(model.history_) > -1e-4 * abs(model.history_[-1]))
    reads, references = zip(*pairs[:40], strict=True)
    assert model.nearest(reads, references)[1][:, 0].tolist() == [*range(40)]


@pytest.mark.parametrize("method", ["global", "infix", "contains"])
def test_em_recovers_the_channel_on_both_strands(rng, method):
    model = el.StochasticEditDistance(gap_open="learn", method=method, strand="both")
    assert_recovered(model.fit_pairs(pairs_for(rng, method, 0.4, "both")), 0.4)


@pytest.mark.parametrize("method", ["global", "infix", "contains"])
def test_em_finds_no_opening_where_there_is_none(rng, method):
    model = el.StochasticEditDistance(gap_open="learn", method=method)
    assert model.fit_pairs(pairs_for(rng, method, 0)).costs_.gap_open < 0.6


def test_a_model_of_contained_references_is_saved_and_goes_on(rng, tmp_path):
    pairs = pairs_for(rng, "contains", 0)[:50]
    model = el.StochasticEditDistance(method="contains").fit_pairs(pairs)
    el.save(model, tmp_path / "model")
    loaded, sides = el.load(tmp_path / "model"), [*zip(*pairs, strict=True)]
    np.testing.assert_array_equal(loaded.paired(*sides), model.paired(*sides))
    assert loaded.set_params(warm_start=True).fit_pairs(pairs).n_iter_ <= 3


def test_rules_recover_the_chance_of_an_edit_of_several_symbols(rng):
    words = random_strings(rng, "abcdemnr", 3000, 5, 9)
    written = ["".join("rn" if s == "m" and rng.random() < 0.3 else s for s in w) for w in words]
    model = el.ContextEditDistance().fit_pairs([*zip(written, words, strict=True)])
    [(rule, _, cost)] = model.strongest_rules(1)
    assert rule == ("rn", "m")
    # Rules are counted on the cheapest alignments, some of which explain an "rn" otherwise.
    assert cost == pytest.approx(-np.log(0.3), abs=0.2)
