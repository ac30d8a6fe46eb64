"""Errors learned with no labels, against channels and layouts that the tests choose."""

import pickle
from copy import copy

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import editlearn as el
from editlearn.tasks.correction import _barcodes
from editlearn.tasks.correction._channel import Edits
from tests.tasks.common import barcoded, bases, turned

SLIPS = {"a": "o", "c": "e", "g": "q", "m": "n"}


def words(rng, count, letters="acegmnoqst", shortest=5):
    made = (
        "".join(rng.choice([*letters], rng.integers(shortest, shortest + 4))) for _ in range(count)
    )
    return sorted({*made})


def slipped(rng, word, rate=0.5):
    return "".join(SLIPS.get(letter, letter) if rng.random() < rate else letter for letter in word)


@pytest.fixture(scope="module")
def typed():
    rng = np.random.default_rng(0)
    right = words(rng, 3000)
    answers = rng.integers(len(right), size=600)
    queries = [slipped(rng, right[k]) for k in answers]
    return right, queries, answers, el.EditCorrector(right).fit(queries)


def test_it_finds_the_channel_and_nearly_what_the_answers_would_teach(typed):
    right, queries, answers, corrector = typed
    told = el.StochasticEditDistance().fit_pairs(
        [*zip(queries, np.array(right)[answers].tolist(), strict=True)]
    )
    unit, best = (np.mean(el.nearest(queries, right, m)[1][:, 0] == answers) for m in (None, told))
    assert np.mean(corrector.nearest(queries)[1][:, 0] == answers) > max(best - 0.02, unit + 0.1)
    assert {(b, a) for a, b, _ in corrector.commonest_errors(4)} == {*SLIPS.items()}
    assert np.mean(el.nearest(queries, right, corrector.metric_)[1][:, 0] == answers) > best - 0.02
    assert corrector.unmatched_ < 0.1


def test_probabilities_allow_for_references_that_are_not_listed(typed):
    right, queries, answers, _ = typed
    corrector = el.EditCorrector(right[::2]).fit(queries)
    chances, found = corrector.nearest(queries, 3)
    are_right = 2 * found[:, 0] == answers
    assert np.all(np.diff(chances) <= 0)
    assert np.all(chances.sum(axis=1) <= 1 + 1e-9)
    assert corrector.unmatched_ == pytest.approx(np.mean(answers % 2), abs=0.12)
    assert chances[:, 0].mean() == pytest.approx(are_right.mean(), abs=0.1)
    assert are_right[chances[:, 0] > 0.8].mean() > 0.85
    assert corrector.predict(["z" * 20, "", right[0]]).tolist() == [-1, -1, 0]


def test_an_answer_depends_on_neither_the_batch_nor_the_threads(typed, tmp_path):
    _, queries, _, corrector = typed
    el.save(corrector, tmp_path / "m")
    twins = clone(corrector).set_params(n_jobs=2).fit(queries), el.load(tmp_path / "m")
    for twin in (*twins, pickle.loads(pickle.dumps(corrector))):
        np.testing.assert_allclose(
            twin.nearest(queries[5:6], 2), np.array(corrector.nearest(queries, 2))[:, 5:6]
        )


def test_few_or_exact_queries_leave_it_near_unit_costs(rng):
    right = words(rng, 500)
    corrector = el.EditCorrector(right).fit(right[:200])
    chances, found = corrector.nearest(right)
    assert found[:, 0].tolist() == [*range(len(right))]
    assert chances.min() > 0.9
    changes = corrector.metric_.costs_.matrix[1:, 1:][~np.eye(10, dtype=bool)]
    assert np.ptp(changes) < 0.3 * changes.min()


def test_counts_and_the_other_queries_say_which_reference_is_common():
    assert (
        el.EditCorrector(["mouse", "house"], counts=[1, 500]).fit(["rouse"]).nearest(["rouse"])[1]
        == 1
    )
    seen = ["house", "housse", "huse", "hause", "hous"] * 5
    assert el.EditCorrector(["mouse", "house"]).fit(seen).nearest(["rouse"])[1] == 1


def test_equal_references_are_one_and_k_may_exceed_them():
    corrector = el.EditCorrector(["apple", "apple", "cherry"]).fit(["aple", "cherri"])
    chances, found = corrector.nearest(["apple"], 4)
    assert found.tolist() == [[0, 2, -1, -1]]
    assert chances[0, 0] > 0.8
    assert corrector.priors_[1] == 0
    assert el.EditCorrector(["apple"]).fit(["aple"]).predict(["appl", "zzzzzz"]).tolist() == [0, -1]


def test_two_alphabets_need_some_pairs(rng):
    right = words(rng, 300)
    greek = [word.translate(str.maketrans("acegmnoqst", "αβγδεζηθικ")) for word in right]
    with pytest.raises(el.InputError, match="known pairs"):
        el.EditCorrector(right).fit(greek)
    pairs = [*zip(greek[::10], right[::10], strict=True)]
    found = el.EditCorrector(right).fit(greek, pairs=pairs).predict(greek)
    assert np.mean(found == np.arange(len(right))) > 0.95


def test_tokens_learn_what_letters_learn(typed):
    right, queries, _, corrector = typed
    tokens = [[ord(letter) for letter in word] for word in queries]
    found = el.EditCorrector([[*map(ord, word)] for word in right]).fit(tokens).nearest(tokens)[1]
    assert np.mean(found == corrector.nearest(queries)[1]) > 0.99


@pytest.mark.parametrize("error", ["runs", "rules", "neither"])
def test_the_channel_is_as_rich_as_the_errors(error, rng):
    right = words(rng, 800, shortest=10)
    spoil = {
        "runs": lambda word, k: word[:k] + word[k + 4 :],
        "rules": lambda word, k: word[:k] + word[k + 1] + word[k] + word[k + 2 :],
        "neither": lambda word, k: slipped(rng, word, 0.3),
    }[error]
    costs = el.EditCorrector(right).fit([spoil(w, rng.integers(6)) for w in right]).metric_.costs_
    assert (costs.gap_open > 0, bool(costs.rules)) == (error == "runs", error == "rules")


def test_whole_nucleotides_are_turned_only_if_some_need_it(rng):
    right = [bases(rng, 30) for _ in range(60)]
    assert el.EditCorrector(right).fit(right).metric_.strand == "forward"
    reads = [turned(read).lower() if k % 2 else read for k, read in enumerate(right)]
    assert el.EditCorrector(right).fit(reads).predict(reads).tolist() == [*range(60)]


@pytest.fixture(scope="module")
def run():
    barcodes, reads, answers, flanks = barcoded(np.random.default_rng(0))
    return barcodes, reads, answers, flanks, el.EditCorrector(barcodes[:-1]).fit(reads)


def test_barcodes_are_found_with_their_place_and_flanks(run):
    barcodes, reads, answers, (before, after), corrector = run
    answers = np.where(answers == len(barcodes) - 1, -1, answers)  # which is not listed
    found = corrector.predict(reads)
    assert np.mean(found == answers) > 0.98
    assert np.all((found == answers) | (found == -1))
    layout = corrector.layout_
    assert (layout.before[-8:], layout.after[:6]) == (before[-8:], after)
    assert layout.stop < 100
    assert corrector.unmatched_ == pytest.approx(np.mean(answers < 0), abs=0.03)
    nearest = el.nearest(reads, barcodes[:-1], corrector.metric_)[1][:, 0]
    assert np.mean((nearest == answers)[answers >= 0]) > 0.9


def test_two_ends_add_up_or_cancel(run, rng):
    barcodes, _, _, (before, after), corrector = run
    insert, ends = bases(rng, 300), [before + barcode + after for barcode in barcodes]
    reads = [
        ends[0] + insert + turned(ends[0]),
        insert + turned(ends[1]),
        ends[0] + insert + turned(ends[1]),
    ]
    assert corrector.predict([*reads, insert, "N" * 300, "AC", ""]).tolist() == [0, 1, *[-1] * 5]
    faint = before + "".join("N" if k % 3 else base for k, base in enumerate(barcodes[0])) + after
    one, two = corrector.nearest([faint + insert, faint + insert + turned(faint)])[0][:, 0]
    assert 1 - two < (1 - one) / 10


@pytest.mark.parametrize("place", ["start", "end", "anywhere"])
def test_barcodes_without_flanks_in_other_places(place, rng):
    barcodes = [bases(rng, 8 if place == "start" else 20) for _ in range(6)]
    cuts = {"start": [0] * 120, "end": [800] * 120, "anywhere": rng.integers(800, size=120)}[place]
    reads = [
        bases(rng, cut) + barcodes[k % 6] + bases(rng, 800 - cut) for k, cut in enumerate(cuts)
    ]
    assert el.EditCorrector(barcodes).fit(reads).predict(reads).tolist() == [*range(6)] * 20


SHORT = ["ACGTCA", "CATGGT", "GGAACC", "TTCAGA", "AGTCTG", "CCGATT", "GTATAG", "TACCGC"]


@pytest.mark.parametrize(
    "barcodes",
    [
        SHORT,
        SHORT[:1],
        [barcode.lower().replace("t", "u") for barcode in SHORT],
        [barcode[: 4 + k % 3] for k, barcode in enumerate(SHORT)],
        [*SHORT, *map(turned, SHORT)],
    ],
    ids=["six bases", "one", "RNA", "several lengths", "each other's strands"],
)
def test_short_barcodes_at_the_start_of_reads(barcodes, rng, tmp_path):
    answers = rng.integers(len(barcodes), size=300)
    reads = [barcodes[k] + "TGCAG" + bases(rng, 90) for k in answers]
    el.save(el.EditCorrector(barcodes).fit(reads), tmp_path / "m")
    corrector = el.load(tmp_path / "m")
    assert corrector.layout_.stop < 20
    assert corrector.predict([*reads, "C" * 100]).tolist() == [*answers, -1]


def test_a_barcode_within_the_amplicon_is_not_taken_for_the_place(rng):
    amplicon = bases(rng, 60) + SHORT[3] + bases(rng, 60)
    answers = np.arange(300) % 9  # the last has none
    reads = [[*SHORT, "AAAAAA"][k] + amplicon for k in answers]
    found = el.EditCorrector(SHORT).fit(reads).predict(reads)
    assert found.tolist() == np.where(answers < 8, answers, -1).tolist()


def test_a_run_of_one_sample_shows_the_place_too(rng):
    reads = [SHORT[0] + bases(rng, 100) for _ in range(1000)]
    assert el.EditCorrector(SHORT).fit(reads).layout_.stop < 10


def test_ends_that_differ_are_summed_over_all_pairs_of_candidates(rng):
    odds, found, shares = rng.normal(size=(1, 2, 6)), np.arange(6)[None], _barcodes.FIRST_SHARES
    [kinds] = _barcodes.Posterior.of(odds, found, np.full(5, 0.2), shares).kinds
    one, other = np.exp(odds[0]) * np.r_[[0.2 * (1 - shares[-1])] * 5, shares[-1]]
    expected = (one.sum() * other.sum() - one @ other) * shares[4] / shares[0]
    assert kinds[4] / kinds[0] == pytest.approx(expected)


def test_long_items_make_for_a_smaller_sample(rng):
    def taught(right, queries, effort):  # the last of the counts is that of the pairs
        return el.EditCorrector(right, effort=effort).fit(queries)._edits.counts[0, 0]

    right = [bases(rng, 500) for _ in range(2)]
    assert 0 < taught(right, [right[0] + bases(rng, 9) for _ in range(30)], 0.01) < 3
    barcodes = [bases(rng, 24) for _ in range(2)]
    assert 0 < taught(barcodes, [barcodes[0] + bases(rng, 6000) for _ in range(15)], 0.01) < 3


@pytest.mark.filterwarnings("error")
def test_more_symbols_than_get_probabilities(rng):
    right = rng.integers(50_000, size=(400, 8)).tolist()
    queries = [[*tokens[:2], -1, *tokens[3:]] for tokens in right]
    assert el.EditCorrector(right).fit(queries).predict(queries).tolist() == [*range(400)]


@pytest.mark.parametrize(
    "damage",
    [{"_mixture": np.full(6, np.nan)}, {"_mixture": np.zeros(6)}, {"_edits": Edits.none("AC")}],
)
def test_a_file_cannot_hold_a_damaged_model(run, damage, tmp_path):
    vars(corrector := copy(run[-1])).update(damage)
    with pytest.raises(el.InputError, match=r"mixture|bases"):
        el.save(corrector, tmp_path / "m")


def test_reads_with_no_barcode_get_none(run, rng):
    reads = [bases(rng, 300) for _ in range(100)]
    assert el.EditCorrector(run[0]).fit(reads).nearest(reads)[0].max() < 0.5


@pytest.mark.parametrize(
    ("references", "options", "queries", "message"),
    [
        ([], {}, ["a"], "no references"),
        (iter(["a"]), {}, ["a"], "as a list"),
        (["a"], {}, [""], "nothing to learn"),
        (["ab"], {"counts": [0]}, ["a"], r"counts\[0\] is 0"),
        (["ab"], {"method": "infix"}, ["a"], "method"),
        (["ab"], {"method": "contains"}, ["a cab"], "Only nucleotides"),
        ([el.Tree("a")], {}, [el.Tree("a")], "text or sequences"),
        (["ACGTACGT" * 9], {}, ["ACGTACGTAA"], "far shorter"),
        (["ACGT+TGCA"], {}, ["ACGTTGCA" * 9], r"references\[0\] is sought in reads"),
        (["ACGTTGCA"] * 2, {}, ["ACGTTGCA" * 9], r"references\[1\] is empty or repeats"),
    ],
)
def test_bad_input_is_named(references, options, queries, message):
    with pytest.raises(el.InputError, match=message):
        el.EditCorrector(references, **options).fit(queries)


def test_it_must_be_fitted_and_takes_no_labels():
    with pytest.raises(NotFittedError):
        el.EditCorrector(["a"]).predict(["a"])
    with pytest.raises(el.InputError, match="no labels"):
        el.EditCorrector(["a"]).fit(["a"], [0])
