"""The probabilities of `link` and `dedupe` on the rows that mislead."""

import datetime
from itertools import permutations

import numpy as np
import pytest

import editlearn as el
from editlearn import Record
from editlearn.tasks.matching import _candidates, _estimator
from editlearn.tasks.matching._dates import respell_dates
from editlearn.tasks.matching._joins import assign
from editlearn.tasks.matching._mixture import partner_odds, shares
from tests.oracles import random_strings
from tests.tasks.common import people, retyped

SHOPS = [
    Record("Copper Kettle Cafe", "Leeds"),
    Record("Harbour Books", "Whitby"),
    Record("Northern Tile Works", "York"),
    Record("Green Lane Dairy", "Hull"),
]


@pytest.fixture(scope="module", params=["unfitted", "fitted"])
def matcher(request):
    if request.param == "unfitted":
        return el.EditMatcher()
    names = [person["name"] for person in people(np.random.default_rng(1), 60)]
    return el.EditMatcher().fit_pairs(
        [(name[: k % 9] + name[k % 9 + k % 2 :], name) for k, name in enumerate(names)]
    )


def partners(left, right, matcher=None, **options):
    i, j, _ = (matcher or el.EditMatcher()).link(left, right, **options)
    return dict(zip(i.tolist(), j.tolist(), strict=True))


@pytest.mark.parametrize(
    "twins", [["Sam Okafor"] * 3, ["Sam Okafor"] * 2, ["SAM OKAFOR", "sam okafor", "Sam Okafor."]]
)
def test_ties_split_the_probability(matcher, twins):
    tables = ["Sam Okafor"], [*twins, "Ida Berg"]
    assert not partners(*tables, matcher)
    [chance] = matcher.link(*tables, min_probability=0).probability
    assert 0.8 < chance * len(twins) < 1


def test_rows_that_claim_one_partner_share_it_if_it_is_used_once(matcher):
    tables = ["Sam Okafor", "Sam Okafor", "Ida Berg", "Ida Burg"], ["Sam Okafor", "Ida Berg"]
    assert partners(*tables, matcher, one_to_one=True) == {2: 1}


def test_one_to_one_agrees_with_all_assignments_on_the_likeliest(rng):
    odds = rng.normal(size=(4, 4)) + 9 * np.eye(4)
    odds[1, 0] = 12  # its favourite, which the first row needs more
    best = max(permutations(range(4)), key=lambda order: odds[range(4), order].sum())
    links = assign(np.tile(np.arange(4), (4, 1)), odds, np.arange(4), 0.5, one_to_one=True)
    assert links.j.tolist() == list(best)


@pytest.mark.parametrize(
    "texts", [("O", "O-", "O+"), ("Muller", "Müller"), ("-5", "5"), ("US", "us", "U.S")]
)
def test_a_row_that_is_equal_letter_for_letter_wins(matcher, texts):
    assert partners(texts, texts, matcher) == {k: k for k in range(len(texts))}


def test_an_identical_row_is_found_in_any_crowd():
    texts = [" ".join(words) for words in permutations(["ab", "cd", "ef", "gh", "ij", "kl"])]
    found = partners(texts[-3:], texts, el.EditMatcher(shortlist=16), min_probability=0)
    assert list(found.values()) == [717, 718, 719]


@pytest.mark.parametrize("blank", ["", None, " ", "NA", "n/a", "NULL", "-", "Unknown"])
def test_a_missing_field_is_no_evidence(blank):
    nameless, townless = Record(blank, "Whitby"), Record("Harbour Books", blank)
    assert partners([nameless, townless], SHOPS) == {1: 1}
    groups = el.EditMatcher().dedupe([*SHOPS, nameless, nameless, townless, townless])
    assert groups.tolist() == [0, 1, 2, 3, 4, 5, 1, 1]


def test_a_common_value_is_little_evidence(rng):
    known, strangers = people(rng, 200), people(rng, 30)
    nameless = [Record(name=None, town=p["town"], born=None) for p in strangers]
    copies = [retyped(rng, person) for person in known[:30]]
    assert partners(copies + nameless + strangers, known) == {k: k for k in range(30)}


@pytest.mark.parametrize(
    "spelling", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %B %Y", "%b %d, %Y", "%d-%b-%y", "%Y%m%d"]
)
def test_dates_are_compared_as_dates(rng, spelling):
    days = [
        datetime.date(1935, 1, 1) + datetime.timedelta(int(k))
        for k in rng.choice(30_000, 60, False)
    ]
    days += [datetime.date(1991, 3, 4), datetime.date(1991, 4, 3)]
    left = [Record("Ann Lee", day.strftime(spelling)) for day in days]
    assert partners(left, [Record("Ann Lee", day) for day in days]) == {k: k for k in range(62)}


def test_a_date_that_could_be_either_is_a_tie():
    right = [Record("Ann Lee", "1991-06-05"), Record("Ann Lee", "1991-05-06")]
    assert not partners([Record("Ann Lee", "05/06/1991")], right)
    assert partners([Record("Ann Lee", "05/06/1991")], right[1:]) == {0: 0}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([["03/04/1991"], ["03/04/1991", "12/30/1991"]], [["19910304"], ["19910304", "19911230"]]),
        ([["03/04/1991"], ["04/03/1991"]], [["19910403"], ["19910304"]]),
        ([["born 1991-04-03T00:00:00", "1991-04-03T09:30"]], [["born 19910403", "19910403 09:30"]]),
        ([["v1.2.10", "10.11.12.13", "45/67/1991", "12 Market 20", "555-12-2001"]], None),
    ],
)
def test_only_dates_are_respelt(given, expected):
    assert respell_dates(given) == (expected or given)


@pytest.mark.parametrize(
    "pair",
    [
        ("iPhone 14 Pro 128GB", "iPhone 15 Pro 128GB"),
        ("Blood group A+", "Blood group A-"),
        ("Temperature -20 C", "Temperature 20 C"),
        ("Hepatitis A vaccine", "Hepatitis B vaccine"),
        ("Northwind Trading Company Ltd", "Contoso Trading Company Ltd"),
        ("Henry VII of England", "Henry VIII of England"),
        ("Annual report 2019", "Annual report 2018"),
        ("Invoice 1048576", "Invoice 1048577"),
        ("Eye drops 0.05 ml", "Eye drops 0.5 ml"),
        ("Galaxy S21", "Galaxy S21+"),
    ],
)
def test_a_number_sign_or_name_that_differs_is_no_typo(pair):
    assert not partners(pair[:1], [pair[1], "Acme Bakery"])
    assert el.EditMatcher().dedupe([*pair, "Acme Bakery"]).tolist() == [0, 1, 2]


@pytest.mark.parametrize("prices", [("1,000", "1", "1000"), ("-.5", "0.5", "-0.5")])
def test_a_number_is_known_in_another_spelling(prices):
    query, *rivals = (Record("Gadget", price) for price in prices)
    assert partners([query], rivals) == {0: 1}


def test_tables_can_show_that_numbers_are_mistyped(rng):
    names, numbers = random_strings(rng, "abcdefgh", 200, 6, 9), rng.integers(100, 900, 200)
    right = [f"{name} {number}" for name, number in zip(names, numbers, strict=True)]
    left = [text if k % 3 else f"{names[k]} {numbers[k] + 1}" for k, text in enumerate(right)]
    assert not partners(left[:1], right)
    assert partners(left, right) == {k: k for k in range(200)}


@pytest.mark.parametrize("partnered", [0.2, 0.8])
def test_em_recovers_a_known_mixture(rng, partnered):
    scores, has_partner = rng.normal(size=(2000, 12)), rng.random(2000) < partnered
    scores[has_partner, 0] += 4
    truth = shares(4 * scores - 8 + np.log(partnered / (1 - partnered) / 12))
    evidence = np.dstack([np.ones_like(scores), scores])
    found = shares(partner_odds(evidence, np.ones(scores.shape, bool), np.array([-9.0, 3.0])))
    assert found.sum(axis=1).mean() == pytest.approx(partnered, abs=0.05)
    assert np.abs(found - truth).sum(axis=1).mean() < 0.06


def test_a_fit_on_matches_alone_is_not_sure_of_another_model(rng):
    def product(name, model):
        return f"{name} wireless mouse {model}"

    names, models = random_strings(rng, "abcdefgh", 150, 6, 9), rng.integers(1000, 9000, 150)
    matches = [
        (product(a, b), product(a, b) + " black") for a, b in zip(names, models, strict=True)
    ]
    others = [
        (product(a, b), product(a, b + 500) + " black") for a, b in zip(names, models, strict=True)
    ]
    matcher = el.EditMatcher().fit_pairs(matches[:100])
    assert matcher.predict_proba(others[100:])[:, 1].max() < 0.8
    assert matcher.predict_proba(matches[100:])[:, 1].min() > 0.8


def test_long_rows_are_judged_in_small_batches(rng, monkeypatch):
    words = np.array(random_strings(rng, "abcdefgh", 2000, 4, 8))
    right = [" ".join(row) for row in rng.choice(words, (10, 300))]
    letters, judge = [], _estimator.Evidence.__call__

    def counting(self, first, second):
        letters.append(self._corpus.joined.sizes[[first, second]].sum())
        return judge(self, first, second)

    monkeypatch.setattr(_estimator.Evidence, "__call__", counting)
    monkeypatch.setattr(_candidates, "_MOST_LETTERS", 50_000)
    assert partners([text[200:] for text in right], right) == {k: k for k in range(10)}
    assert max(letters) < 60_000 < sum(letters) / 4
