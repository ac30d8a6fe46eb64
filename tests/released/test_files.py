"""What a user of release 0.1.0 stored still opens. The models are in ``tests/io/models_v*``.

``phrases.model`` came from ``editlearn fit known.csv --column item=phrase --column label=language
--tokens --ignore-case --unicode-form NFC``, and the tables from `write_costs`.
"""

import math
from pathlib import Path

import pytest

import editlearn as el

pytestmark = pytest.mark.oldest

FILES = Path(__file__).with_name("files")


def test_a_model_from_the_command_reads_and_answers_as_it_did(editlearn):
    paths = FILES / "phrases.model", FILES / "new.txt"
    status, out, _ = editlearn("predict", *paths, "--probabilities", "--explain")
    expected = (FILES / "predicted.tsv").read_text(encoding="utf-8").splitlines()
    assert status == 0
    for line, start in zip(out.splitlines(), expected, strict=True):
        assert line.startswith(start)  # later releases may add columns


def test_cost_tables_open_whole():
    matrix = [[0, 1, 2, 3], [1.5, 0, math.inf, 0.1], [2, 1 / 3, 0, 4], [1, 1, 1, 0.25]]
    dense = el.EditCosts("a=,", matrix, gap_open=0.5, unknown=7)
    assert el.io.read_costs(FILES / "dense_costs.csv") == dense
    tokens = el.EditCosts.from_dict({("the", None): 0.25, ("colour", "color"): 0.1})
    assert el.io.read_costs(FILES / "token_costs.tsv") == tokens
