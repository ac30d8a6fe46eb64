"""What estimators declare of their state, and what users add to it."""

import inspect
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import editlearn as el
from editlearn.classify import _neighbors
from editlearn.core._state import fields_of
from editlearn.io.model_file._classes import PARTS, record_attributes, stored_class
from tests.io.models import ITEMS, LABELS, WORDS, outputs, recipes, undeclared

HERE = Path(__file__).parent
TABLE = pd.DataFrame(ITEMS["vectors"], columns=["x", "y", "z"])
PAIRS, SIGNS = ITEMS["vectors"][[[0, 2], [0, 1], [1, 3], [2, 3]]], [1, -1, 1, -1]
ON_VECTORS = {name: model for name, (model, _) in recipes().items() if name.startswith("vectors.")}
WRAPPERS = el.SimilarityMap, el.NeighborsTransformer, el.SparseSimilarityClassifier
ON_VECTORS |= {cls.__name__: cls(el.vectors.Minkowski()) for cls in WRAPPERS}


@pytest.mark.filterwarnings("ignore")  # two iterations do not converge
@pytest.mark.parametrize("name", ON_VECTORS)
def test_what_only_some_calls_set_is_declared_too(name, tmp_path):
    model = clone(ON_VECTORS[name]).fit(TABLE, LABELS)
    if hasattr(model, "partial_fit"):
        model.partial_fit(TABLE, LABELS)
    if hasattr(model, "calibrate_threshold"):
        model.calibrate_threshold(PAIRS, SIGNS)
    el.save(model, tmp_path / "m")
    assert not undeclared(tmp_path / "m")
    assert vars(el.load(tmp_path / "m")).keys() == vars(model).keys()


@pytest.mark.parametrize("name", PARTS)
def test_a_record_stores_all_its_fields(name):
    cls = stored_class(name)
    assert fields_of(cls) or cls is el.Edge  # whose one field is public
    assert set(record_attributes(cls).values()) == set(inspect.signature(cls).parameters)


def test_renaming_an_attribute_changes_no_file(tmp_path, monkeypatch):
    before = el.NeighborsClassifier().fit(WORDS, LABELS)
    el.save(before, tmp_path / "before")
    module = {"__name__": _neighbors.__name__, "__package__": _neighbors.__package__}
    exec(re.sub(r"\b_items\b(?! import)", "_rows", inspect.getsource(_neighbors)), module)
    monkeypatch.setattr(el, "NeighborsClassifier", module["NeighborsClassifier"])

    el.save(el.NeighborsClassifier().fit(WORDS, LABELS), tmp_path / "after")
    assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()
    for path in HERE.glob("models_v*/NeighborsClassifier.model"):
        loaded = el.load(path)
        assert loaded._rows == WORDS
        assert outputs(loaded, "words") == outputs(before, "words")


def test_attributes_that_a_user_set_come_back_from_the_release_and_from_today(tmp_path):
    """Release 0.1.0 wrote the file. Its user's names are like those of the format."""
    released = el.load(HERE.parent / "released" / "files" / "annotated.model")
    el.save(released, tmp_path / "m")
    names = {"items", "labels_", "_classes", "online", "coef_", "_sklearn_output_config"}
    assert undeclared(tmp_path / "m") == names
    for model in (released, el.load(tmp_path / "m")):
        assert (model.items, model.labels_, model._classes) == ("12 words", {"a": "first"}, (1, 2))
        assert model.predict(WORDS).tolist() == LABELS
        online = model.online  # after partial_fit, calibrate_threshold and set_output
        assert (online.coef_, online.n_seen_ > 0, len(online._earlier_[0])) == (7, True, 12)
        assert online.transform(TABLE).shape == TABLE.shape
        assert isinstance(online.transform(TABLE), pd.DataFrame)
        assert np.array_equal(online.predict_pairs(PAIRS), SIGNS)
