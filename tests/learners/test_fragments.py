"""Every learner takes reads from either strand of longer references."""

import numpy as np
import pytest
from Bio.Seq import reverse_complement

import editlearn as el
from tests.oracles import random_strings

READS = {"method": "infix", "strand": "both"}


def read_of(rng, gene):
    """Cut out a stretch, turn half its C into T as bisulphite does, and maybe reverse it."""
    start = rng.integers(len(gene) - 14)
    read = "".join("T" if c == "C" and rng.random() < 0.5 else c for c in gene[start : start + 14])
    return reverse_complement(read) if rng.random() < 0.5 else read


@pytest.fixture(scope="module")
def sample():
    rng = np.random.default_rng(0)
    genes = random_strings(rng, "ACGT", 60, 70, 90)
    truth = rng.integers(60, size=700)
    return genes, [read_of(rng, genes[k]) for k in truth], truth


def accuracy(metric, sample):
    genes, reads, truth = sample
    return np.mean(metric.nearest(reads[300:], genes)[1][:, 0] == truth[300:])


@pytest.mark.parametrize(
    "learner",
    [
        el.StochasticEditDistance(),
        el.EditNCA(n_iter_no_change=1),
        el.EditNCA(el.EditCosts.from_dict({}), gap_open="learn", n_iter_no_change=3),
        el.GESL(),
        el.GESL(scoring="fixed_script", beta=1e-3),
        el.BEDL(),
    ],
    ids=repr,
)
def test_costs_learned_from_fragments_beat_unit_costs(sample, learner, tmp_path):
    genes, reads, truth = sample
    pairs = [(read, genes[k]) for read, k in zip(reads[:300], truth, strict=False)]
    costs = learner.set_params(**READS).fit_pairs(pairs).costs_
    assert costs["T", "C"] < min(costs["T", "A"], costs["T", "G"], costs["A", "C"])
    found = accuracy(learner, sample)
    assert found > accuracy(el.EditDistance(**READS), sample) + 0.02
    el.save(learner, tmp_path / "m")
    assert accuracy(el.load(tmp_path / "m"), sample) == found


def test_em_recovers_the_rates_that_made_the_reads(sample):
    genes, reads, truth = sample
    em = el.StochasticEditDistance(**READS).fit_pairs(
        list(zip(reads, np.array(genes)[truth], strict=True))
    )
    np.testing.assert_allclose(em.probabilities_[2], [0, 0, 0.5, 0, 0.5], atol=0.04)
    assert np.all(np.diff(em.history_) > -1e-9)
    with pytest.raises(el.InputError, match="whole sequences on one strand"):
        em.log_probability(reads[:1], genes[:1])


def test_the_classifier_names_reads_from_genes_and_other_reads(sample):
    genes, reads, truth = sample
    X, y = genes + reads[:150], [*range(60), *truth[:150]]
    model = el.EditClassifier(**READS).fit(X, y)
    assert model.rule_ == "neighbors"
    assert model.score(reads[300:], truth[300:]) > 0.75  # whole against whole, most are missed
    assert el.NeighborsClassifier().fit(X, y).score(reads[300:], truth[300:]) < 0.25
    example = model.explain(reverse_complement(genes[7][20:50])).examples[0]
    assert (example.index, example.script.strand, example.script.target_span) == (7, "-", (20, 50))


def test_what_needs_symmetry_is_refused():
    X, y = ["AC", "AG", "TT", "TG"], [0, 0, 1, 1]
    for model in (el.EditClassifier("dense", **READS), el.EditNCA(true_metric=True, **READS)):
        with pytest.raises(el.InputError, match="whole items on one strand"):
            model.fit(X, y)
