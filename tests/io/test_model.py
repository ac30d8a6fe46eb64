import io
import json
import os
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

import editlearn as el
from editlearn.classify.rules._blend import Blend
from editlearn.classify.rules._dense import DenseRule
from editlearn.classify.rules._linear import KernelModel, Similarity
from editlearn.classify.rules._views import Edits, Grams, Places
from editlearn.classify.rules._vote import Vote
from editlearn.io.model_file import _classes
from editlearn.io.model_file import _container as _model
from editlearn.io.model_file._migrations import VERSION
from tests.io.models import (
    ITEMS,
    LABELS,
    WORDS,
    fit,
    outputs,
    public_estimators,
    recipes,
    undeclared,
)

FOLDERS = {int(path.name[8:]): path for path in sorted(Path(__file__).parent.glob("models_v*"))}
VERSIONS = list(FOLDERS)
LATEST = VERSIONS[-1]
FIXTURE = FOLDERS[LATEST]
STORED = {
    version: [json.loads(line) for line in (folder / "outputs.jsonl").read_text().splitlines()]
    for version, folder in FOLDERS.items()
}
RECIPES = recipes()


@pytest.fixture
def again(tmp_path):
    def again(model):
        el.save(model, tmp_path / "m")
        return el.load(tmp_path / "m")

    return again


def members_of(name, version=LATEST):
    with zipfile.ZipFile(FOLDERS[version] / f"{name}.model") as archive:
        members = {entry: archive.read(entry) for entry in archive.namelist()}
    manifest = json.loads(members.pop("model.json"))
    return manifest | {"scikit-learn": None}, members


def forged(manifest, members, sums=True):
    """Write a file whose checksums hold, whatever it says."""
    members = members | {"model.json": json.dumps(manifest).encode()}
    if sums:
        del members["SHA256SUMS"]
        members["SHA256SUMS"] = _model._checksums(members)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return io.BytesIO(file.getvalue())


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize("name", RECIPES)
def test_every_estimator_comes_back_with_identical_outputs(name, again, tmp_path):
    model, kind = RECIPES[name]
    assert repr(again(model)) == repr(model)
    model = fit(clone(model), kind)
    loaded, written = again(model), (tmp_path / "m").read_bytes()
    assert outputs(loaded, kind) == outputs(model, kind) != {}
    again(loaded)
    assert (tmp_path / "m").read_bytes() == written
    assert not undeclared(tmp_path / "m")


def test_the_fixture_has_every_public_estimator():
    assert {name for name, _ in public_estimators()} <= {e["name"] for e in STORED[LATEST]}


def test_every_version_has_a_fixture():
    assert list(range(1, VERSION + 1)) == VERSIONS


def test_the_fixture_has_every_part_of_an_estimator(tmp_path):
    for path in FIXTURE.glob("*.model"):
        el.save(el.load(path), tmp_path / path.name)
    manifests = [members_of(tmp_path / entry["name"])[0] for entry in STORED[LATEST]]
    named = {node[key] for each in manifests for node, key in places(each) if key == "class"}
    assert _classes.PARTS.keys() <= named


@pytest.mark.oldest
@pytest.mark.parametrize(
    ("version", "entry"),
    [pytest.param(v, entry, id=f"{v}-{entry['name']}") for v in VERSIONS for entry in STORED[v]],
)
def test_files_of_every_version_give_what_they_gave(version, entry, tmp_path):
    model = el.load(FOLDERS[version] / f"{entry['name']}.model")
    el.save(model, tmp_path / "m")
    assert not undeclared(tmp_path / "m")
    found = outputs(model, entry["kind"])
    for method, expected in entry["outputs"].items():
        if np.asarray(expected).dtype.kind != "f":
            assert found[method] == expected
        else:
            np.testing.assert_allclose(found[method], expected, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("given", "solver"),
    [({"penalty": 0.5}, "l1"), ({}, "auto"), ({"penalty": 0.5, "solver": "greedy"}, "greedy")],
)
def test_a_stored_penalty_keeps_the_solver_that_it_chose(version, given, solver):
    manifest, members = members_of("SparseSimilarityClassifier", version)
    manifest["model"]["estimator"]["parameters"] |= given
    expected = solver if version < 3 else given.get("solver", "auto")  # it no longer chooses
    assert el.load(forged(manifest, members)).solver == expected


@pytest.mark.parametrize(
    ("version", "name", "no_match"),
    [(2, "EditMatcher", -1), (3, "EditMatcher", -1), (3, "no_match", 0)],
)
def test_a_stored_matcher_answers_in_the_labels_of_its_fit(version, name, no_match):
    model = el.load(FOLDERS[version] / f"{name}.model")
    assert model.classes_.tolist() == [no_match, 1]
    assert set(model.predict(ITEMS["pairs"])) == {no_match, 1}


@pytest.mark.parametrize("label", [1, -2, "0", None])
def test_a_matcher_with_another_label_for_no_match_is_refused(label):
    manifest, members = members_of("no_match", 3)
    manifest["model"]["estimator"]["state"]["no_match"] = label
    with pytest.raises(el.InputError, match="no_match is missing or invalid"):
        el.load(forged(manifest, members))


@pytest.mark.parametrize("version", VERSIONS)
def test_stored_rules_are_of_the_kinds_that_their_trials_name(version, tmp_path):
    for path in FOLDERS[version].glob("auto.*.model"):
        el.save(model := el.load(path), tmp_path / "m.model")
        manifest = members_of(tmp_path / "m")[0]
        named = [node[key] for node, key in places(manifest) if key == "class"]
        kinds = [name.removeprefix("rule.") for name in named if name.startswith("rule.")]
        assert kinds == [trial.rule for trial in model.trials_ if trial.weight]


def test_a_model_that_was_stored_without_calibration_gives_no_probabilities(again):
    model = el.load(FOLDERS[1] / "SparseSimilarityClassifier.model")
    assert not hasattr(model, "predict_proba")
    assert not hasattr(again(model), "predict_proba")
    assert model.fit(WORDS, LABELS).predict_proba(WORDS).shape == (12, 2)


STEPS = [
    _classes.stored_class(f"sklearn.{name}")
    for module, names in _classes._SCIKIT_LEARN.items()
    for name in names.split()
    if module not in ("compose", "frozen", "isotonic", "model_selection", "pipeline")
    and name != "LabelBinarizer"
]


@pytest.mark.oldest
@pytest.mark.parametrize("step", STEPS)
def test_each_step_of_scikit_learn(step, again):
    X = pd.DataFrame(ITEMS["vectors"], columns=["x", "y", "z"])
    with warnings.catch_warnings(action="ignore"):
        model = make_pipeline(step()).fit(X, [0, 1] * 6)
    method = "predict" if hasattr(model, "predict") else "transform"
    assert np.array_equal(getattr(again(model), method)(X), getattr(model, method)(X))


def test_a_union_keeps_its_output_format_but_no_cache(again, tmp_path):
    union = make_union(
        el.SimilarityMap(el.EditDistance(), 2), el.SimilarityMap(el.EditDistance(), 3)
    )
    model = make_pipeline(union, StandardScaler()).set_output(transform="pandas").fit(WORDS)
    loaded = again(model.set_params(memory=str(tmp_path)))
    assert loaded.transform(WORDS).equals(model.transform(WORDS))
    assert loaded.memory is None


def test_symbols_keep_their_types(again):
    symbols = ["a", "\0", "\ud800", "", 7, 2**70, 0.5, np.inf, (1, ("x",)), b"\xff", el.Edge(1)]
    symbols += [frozenset("a"), np.str_("np"), np.int16(3)]
    costs = el.EditCosts(symbols, np.full((15, 15), np.inf), gap_open=0.1, unknown=2)
    assert again(costs) == costs
    assert list(map(type, again(costs).alphabet)) == list(map(type, symbols))


def test_sparse_costs_stay_sparse_and_in_order(again, tmp_path):
    edits = {(str(k), k): 1 / (k + 1) for k in range(3000, 0, -1)} | {(None, "1"): 3}
    costs = el.EditCosts.from_dict(edits, default=2, gap_open=1)
    assert again(costs) == costs
    assert (tmp_path / "m").stat().st_size < 100_000


@pytest.mark.parametrize(
    ("metric", "items"),
    [
        (None, [SeqRecord(Seq(word), "id") for word in WORDS]),
        (None, [word.encode() for word in WORDS]),
        (None, pd.Series([tuple(map(ord, word)) for word in WORDS])),
        (el.vectors.Minkowski(), pd.DataFrame(ITEMS["vectors"], columns=["x", "y", "z"])),
        (el.vectors.Cosine(), sparse.csr_array(ITEMS["vectors"])),
    ],
)
def test_each_kind_of_training_item(metric, items, again):
    model = el.NeighborsClassifier(metric, 3).fit(items, LABELS)
    assert np.array_equal(again(model).kneighbors(items), model.kneighbors(items))


def test_deep_trees_generators_and_splitters(again):
    deep = el.Tree.from_brackets("{a" * 3000 + "}" * 3000)
    assert again(el.SimilarityMap(None, landmarks=[deep])).landmarks == [deep]
    for rng in (np.random.default_rng(1), np.random.RandomState(1)):
        assert again(el.GESL(random_state=rng)).random_state.random() == rng.random()
    cv = StratifiedKFold(3, shuffle=True, random_state=1)
    assert repr(again(el.SparseSimilarityClassifier(cv=cv)).cv) == repr(cv)


def test_reading_options_are_stored(tmp_path):
    el.save(el.EditDistance(), tmp_path / "m", reading={"tokens": True})
    assert _model.read_model(tmp_path / "m")[1:] == ({"tokens": True}, VERSION, el.__version__)


class Subclass(el.EditDistance):
    pass


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            make_pipeline(el.vectors.NCA(), RandomForestClassifier()),
            "step 'randomforestclassifier'",
        ),
        (el.vectors.KernelizedMetric(kernel=lambda X, Y: X @ Y.T), r"model\.kernel.*no code"),
        (el.NeighborsClassifier(Subclass()), r"model\.metric, which is a Subclass"),
        ("path", "takes an estimator"),
    ],
)
def test_what_cannot_be_saved_is_named(model, message, tmp_path):
    with pytest.raises(el.InputError, match=message):
        el.save(model, tmp_path / "m")
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_the_old_file(failure, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise failure

    (tmp_path / "m").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(el.InputError if isinstance(failure, OSError) else KeyboardInterrupt):
        el.save(el.EditDistance(), tmp_path / "m")
    assert (os.listdir(tmp_path), (tmp_path / "m").read_text()) == (["m"], "old")


def test_saving_keeps_links_and_permissions(tmp_path):
    (tmp_path / "m").touch(0o600)
    (tmp_path / "link").symlink_to("m")
    el.save(el.EditDistance(), tmp_path / "link")
    assert isinstance(el.load(tmp_path / "m"), el.EditDistance)
    assert (tmp_path / "m").stat().st_mode & 0o777 == 0o600
    with pytest.raises(el.InputError, match="Cannot write"):
        el.save(el.EditDistance(), tmp_path)


def test_files_that_are_no_model_or_too_new_or_too_large(monkeypatch):
    manifest, members = members_of("GESL")
    for data in (b"", b"label,sequence\n", b"\x80\x04a pickle"):
        with pytest.raises(el.InputError, match="is not an editlearn model"):
            el.load(io.BytesIO(data))
    with pytest.raises(
        el.InputError, match=rf"version {VERSION + 1} .* Upgrade to editlearn '9\.0'"
    ):
        el.load(
            forged(manifest | {"version": VERSION + 1, "editlearn": "9.0"}, members, sums=False)
        )
    with pytest.raises(el.InputError, match="checksums do not match"):
        el.load(forged(manifest | {"reading": {"text": True}}, members, sums=False))
    for limit in ("MAX_MODEL_VALUES", "MAX_MODEL_BYTES"):
        monkeypatch.setattr(_model, limit, 10)
        with pytest.raises(el.TooLargeError, match="limit of a model file"):
            el.load(FIXTURE / "GESL.model")


def test_a_parameter_that_a_file_lacks_takes_its_default():
    manifest, members = members_of("paper")
    del manifest["model"]["estimator"]["parameters"]["beta"]
    model = el.load(forged(manifest, members))
    assert (model.beta, model.margin) == ("auto", "absolute")


@pytest.mark.parametrize("name", ["os.system", "load", "vectors._Tree", "sklearn.NuSVC", "Tree"])
def test_only_listed_classes_are_built(name):
    manifest, members = members_of("GESL")
    manifest["model"]["estimator"]["class"] = name
    with pytest.raises(el.InputError, match="model files cannot hold"):
        el.load(forged(manifest, members))


@pytest.mark.parametrize(
    ("name", "attribute", "value", "message"),
    [
        ("vectors.MMLMNN", "_rows", np.zeros((12, 2)), "does not fit"),
        ("vectors.KernelizedMetric", "_landmarks", np.zeros((12, 1)), "does not fit"),
        ("vectors.KernelizedMetric", "_origin", np.zeros(1), "does not fit"),
        ("vectors.GBLMNN", "linear_components_", np.eye(3)[:2], "does not fit"),
        ("vectors.LEGO", "components_", np.eye(3)[:2], "does not fit"),
        ("StochasticEditDistance", "probabilities_", np.eye(2), "does not fit"),
        ("vectors.OASIS", "matrix_", np.eye(2), "does not fit"),
        ("vectors.LMNN", "components_", np.array([{}]), "neither numbers nor text"),
        ("vectors.LMNN", "_embed", np.eye(3), "cannot have the attribute"),
        ("EditClassifier", "_weights", np.ones(50), "does not fit"),
        ("GESL", "scale_", np.ones(2), "scale_ is missing or invalid"),
        ("SparseSimilarityClassifier", "coef_", np.ones((1, 50)), "does not fit"),
        ("NeighborsClassifier", "_labels", np.full(12, 2), "labels .* do not fit"),
    ],
)
@pytest.mark.parametrize("version", VERSIONS)
def test_parts_that_do_not_fit_never_reach_a_kernel(version, name, attribute, value, message):
    manifest, members = members_of(name, version)
    key = attribute if version == 1 else attribute.strip("_")
    fields = manifest["model"]["estimator"]["state"]
    if version >= 3 and attribute == "_weights":  # which are now the blend's
        fields = fields["decision"]["record"]["fields"]
    fields[key] = {"array": 99}
    with pytest.raises(el.InputError, match=message):
        el.load(forged(manifest, members | {"arrays/99.npy": npy(value)}))


@pytest.mark.parametrize(
    "sizes", [[3, 1, 2], [3, 0, 1], [2, 1, 1], [3, 1], [3, 1.0, 1], [3, -1, 1]]
)
def test_a_malformed_tree_is_refused(sizes):
    manifest, members = members_of("trees")
    manifest["model"]["estimator"]["state"]["items"][0]["tree"]["sizes"] = sizes
    with pytest.raises(el.InputError, match="a tree"):
        el.load(forged(manifest, members))


def test_a_cut_or_a_changed_byte_is_refused_or_harmless(rng):
    data = (FIXTURE / "frozen.model").read_bytes()
    expected = outputs(el.load(io.BytesIO(data)), "words")
    for place in rng.integers(len(data), size=60):
        with pytest.raises(el.InputError):
            el.load(io.BytesIO(data[:place]))
        changed = bytearray(data)
        changed[place] ^= 1 << rng.integers(8)
        try:
            model = el.load(io.BytesIO(changed))
        except el.InputError:
            continue
        assert outputs(model, "words") == expected


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@pytest.mark.parametrize("version", VERSIONS)
def test_any_content_gives_a_model_or_our_error(version, rng):
    values = [None, -1, 2**63, "x", [], [[]], {}, {"array": 0}, {"float": "nan"}, {"tuple": 3}]
    arrays = [np.zeros(0), np.full(3, -1), np.full((2, 2), np.nan), np.array("x")]
    refused = 0
    for entry in STORED[version] * 3:
        manifest, members = members_of(entry["name"], version)
        spots = list(places(manifest["model"]))
        node, key = spots[rng.integers(len(spots))]
        if (choice := rng.integers(len(values) + 4)) < len(values):
            node[key] = values[choice]
        elif choice == len(values):
            del node[key]
        else:
            members[f"arrays/{rng.integers(len(members))}.npy"] = npy(arrays[rng.integers(4)])
        try:
            assert isinstance(el.load(forged(manifest, members)), BaseEstimator)
        except el.InputError:
            refused += 1
    assert refused > len(STORED[version])


def test_damaged_fitted_state_is_refused_or_still_gives_answers(tmp_path, rng):
    model = el.load(FIXTURE / "EditClassifier.model")
    model.metric_ = el.load(FIXTURE / "StochasticEditDistance.model")
    costs, ones = model.metric_.costs_, np.ones(2)
    views = Edits(costs, True), Grams(), Places([], costs, 1, ones), Places(["ab"], costs, 0, ones)
    models = [KernelModel([Similarity(view, 1.0)], np.eye(2), ones) for view in views]
    model._rule = Blend([Vote(1.0), *(DenseRule(m, np.arange(2)) for m in models)], np.ones(5))
    model.trials_ = model.trials_[:1]
    el.save(model, tmp_path / "every_rule.model")
    values = [None, -1, 2**63, "x", [], {"float": "nan"}, {"array": 99}]
    others = "GESL", "EditNCA", "BEDL", "SparseSimilarityClassifier", "NeighborsTransformer"
    for name in (tmp_path / "every_rule", *others):
        manifest, members = members_of(name)
        members["arrays/99.npy"] = npy(np.full(3, 99))
        parts = [node[key] for node, key in places(manifest) if key in ("state", "fields")]
        for part, key in [(fields, key) for fields in parts for key in fields]:
            kept, part[key] = part[key], values[rng.integers(len(values))]
            with suppress(el.InputError):
                assert outputs(el.load(forged(manifest, members)), "words")
            part[key] = kept
