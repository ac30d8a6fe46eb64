"""Records of strokes, their costs, and the classifier that they get."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import editlearn as el

SHAPES = {
    "T": [[(0, 0), (10, 0)], [(5, 0), (5, 12)]],
    "plus": [[(0, 5), (10, 5)], [(5, 0), (5, 10)]],
    "times": [[(0, 0), (10, 10)], [(10, 0), (0, 10)]],
    "seven": [[(0, 0), (8, 0), (3, 12)]],
    "minus": [[(0, 0), (10, 0)]],
    "divide": [[(0, 5), (10, 5)], [(5, 0)], [(5, 10)]],
    "C": [[(9, 1), (4, 0), (0, 3), (0, 8), (4, 11), (9, 10)]],
    "stop": [[(3, 3)]],
}


def drawn(name, rng, scale=1.0, wobble=0.4):
    return [scale * (s + rng.normal(0, wobble, np.shape(s))) for s in SHAPES[name]]


def records(names, rng, **how):
    return [el.stroke_record(drawn(name, rng, **how)) for name in names]


def write(path, rows):
    Path(path).write_text("\n".join(json.dumps(row, default=np.ndarray.tolist) for row in rows))


@pytest.fixture(scope="module")
def taught():
    return el.EditClassifier().fit([*map(el.stroke_record, SHAPES.values())], [*SHAPES])


def test_places_say_where_the_pen_is_and_heads():
    record = el.stroke_record(SHAPES["T"])
    assert record["directions"] == el.stroke_code(SHAPES["T"])
    places = [*dict.fromkeys(record["places"])]
    assert (places[0], places[-1]) == ("a6/3", "d1/6")
    assert {place[2:] for place in places if "~" in place} >= {"~9"}
    assert {*el.stroke_record([(5, 5)])["places"]} == {"d4."}
    assert el.stroke_record([(5, 5)])["log_size"] is None
    assert sum(p.endswith(".") for p in el.stroke_record(SHAPES["divide"])["places"]) >= 2


@pytest.mark.parametrize("name", SHAPES)
def test_only_the_size_knows_of_scale_place_and_sampling(name):
    strokes = [np.array(stroke, float) for stroke in SHAPES[name]]
    again = el.stroke_record([np.repeat(100 * stroke - 7, 3, axis=0) for stroke in strokes])
    record = el.stroke_record(strokes)
    assert again["places"] == record["places"]
    assert name == "stop" or again["log_size"] == pytest.approx(record["log_size"] + 2)


def test_every_place_has_a_cost_that_grows_with_distance(rng):
    costs = el.stroke_costs()
    scribbles = [[rng.random((rng.integers(1, 6), 2)) for _ in range(n)] for n in range(1, 60)]
    seen = {(1, p) for strokes in scribbles for p in el.stroke_record(strokes)["places"]}
    assert seen <= {*costs.alphabet}
    assert costs[(1, "a1/3"), (1, "d5/3")] == pytest.approx(min(5 / 7, 0.7), abs=0.004)
    assert costs[(1, "a1/3"), (1, "c1/5")] == pytest.approx(np.hypot(2 / 7, 0.35), abs=0.004)
    assert costs[(0, "0"), (0, "7")] == costs[(0, "0"), (0, "1")] < costs[(0, "0"), (0, "2")]


def test_one_example_a_class_is_enough_at_any_size(taught, rng):
    for scale in 0.01, 1, 300:
        assert taught.predict(records(SHAPES, rng, scale=scale)).tolist() == [*SHAPES]
    assert taught.validation_score_ is None
    assert "untested" in taught.summary()


def test_strokes_may_come_in_another_order_and_sense(taught, rng):
    names = ["T", "plus", "times", "divide"]
    turned = [el.stroke_record([s[::-1] for s in drawn(name, rng)[::-1]]) for name in names]
    assert taught.predict(turned).tolist() == names


def test_swipes_differ_only_in_their_sense(rng):
    def swipes(ways):
        line = np.linspace(0, 10, 4)
        paths = (1j**way * line + rng.normal(0, 0.4, (4, 2)) @ (1, 1j) for way in ways)
        return [el.stroke_record(np.c_[path.real, path.imag]) for path in paths]

    model, ways = el.EditClassifier().fit(swipes(range(4)), [*range(4)]), [*range(4)] * 25
    assert model.score(swipes(ways), ways) > 0.95


def test_every_class_can_win_however_small_the_sample(rng):
    X = [el.stroke_record(sign) for sign in rng.random((400, 6, 2))]
    assert el.EditClassifier(effort=1e-3).fit(X, np.arange(400)).score(X, np.arange(400)) == 1
    assert el.EditClassifier().fit(X[:1] * 2, [0, 1]).predict_proba(X[:1]) == pytest.approx(0.5)
    with pytest.raises(el.TooLargeError, match="10,001 classes"):
        el.EditClassifier().fit(X[:1] * 10_001, np.arange(10_001))


def test_a_class_of_one_holds_its_own_against_a_class_of_many(rng):
    names = ["T", *["plus", "seven"] * 30]
    model = el.EditClassifier().fit(records(names, rng, wobble=1.2), names)
    assert model.score(records(["T"] * 40, rng, wobble=1.2), ["T"] * 40) >= 0.8


def test_size_is_learned_where_it_tells_classes_apart(rng):
    def letters(count):
        scales = np.resize([1, 1.5], count) * rng.lognormal(0, 0.05, count)
        X = [el.stroke_record(drawn("C", rng, scale, wobble=1.5)) for scale in scales]
        return X, np.resize(["c", "C"], count)

    model, number = el.EditClassifier().fit(*letters(200)), ((2, "number"), None)
    assert model.metric_.costs_[number] > el.stroke_costs()[number]
    X, y = letters(400)
    sizes = np.array([item["log_size"] for item in X])
    assert model.score(X, y) > np.mean((sizes > np.median(sizes)) == (y == "C")) - 0.02


def test_a_writer_is_held_out_whole(rng):
    """Each writer has signs of their own, which tell nothing of another's."""
    signs = rng.uniform(0, 10, (6, 4, 5, 2)).repeat(3, axis=1).reshape(-1, 5, 2)
    X = [el.stroke_record(sign + rng.normal(0, 0.1, sign.shape)) for sign in signs]
    y, writers = np.arange(72) // 3 % 4, np.arange(72) // 12
    assert el.EditClassifier().fit(X, y).validation_score_ > 0.9
    assert el.EditClassifier().fit(X, y, groups=writers).validation_score_ < 0.5


def test_the_commands_take_templates_and_explain(editlearn, rng):
    # Over ten labels that each occur once would be refused for other items.
    rows = [{"label": name, "strokes": SHAPES[name]} for name in SHAPES]
    write("known.jsonl", rows + [{"label": k, "strokes": rng.random((1, 9, 2))} for k in range(5)])
    write("new.jsonl", [{"strokes": drawn(name, rng, 20)} for name in SHAPES])
    assert editlearn("fit", "known.jsonl", "-o", "m")[0] == 0
    lines = editlearn("predict", "m", "new.jsonl", "--explain")[1].splitlines()[1:]
    _, labels, _, examples, distances, edits = zip(*(s.split("\t") for s in lines), strict=True)
    assert (labels, examples[1]) == (tuple(SHAPES), "training row 2")
    parts = [float(part.split()[1]) for part in edits[1].split(", ")]
    assert sum(parts) == pytest.approx(float(distances[1]), abs=0.15)

    known, new = (el.read_dataset(name).items for name in ("known.jsonl", "new.jsonl"))
    first = editlearn("match", "new.jsonl", "known.jsonl")[1].splitlines()[1].split("\t")
    assert first[1] == new[0]["directions"]
    assert float(first[5]) == pytest.approx(el.distance(new[0], known[0], el.stroke_costs()))


def test_models_of_directions_keep_their_codes(editlearn):
    write("a.jsonl", [{"label": name, "strokes": SHAPES[name]} for name in [*SHAPES] * 2])
    codes = [*map(el.stroke_code, SHAPES.values())] * 2
    old = Path(__file__).parents[1] / "io/models_v2/EditDistance.model"
    assert editlearn("fit", "a.jsonl", "-o", "m", "--shapes", "directions")[0] == 0
    for model in old, "m":
        assert el.read_dataset("a.jsonl", like=model).items == codes
    with pytest.raises(el.InputError, match="like=model"):
        el.load("m").predict(el.read_dataset("a.jsonl").items)


def test_a_record_is_drawn_as_its_directions(taught, rng):
    from matplotlib import pyplot

    [item] = records(["T"], rng)
    [example] = taught.explain(item, 1).examples
    plain, ours = el.plot.contour(item["directions"]), el.plot.contour(item, script=example.script)
    assert len(ours.lines) > len(plain.lines)  # the marks of the edits
    for theirs, line in zip(plain.lines, ours.lines, strict=False):
        assert np.array_equal(theirs.get_xydata(), line.get_xydata())
    assert not el.plot.contour(el.stroke_record([(1, 1)])).lines[0].get_xydata().any()
    pyplot.close("all")


def test_glyphs_are_read_as_records_with_their_size_in_pixels(editlearn):
    for name, (height, width) in {"I": (20, 4), "tall": (200, 40), "-": (4, 20)}.items():
        Path("glyphs", name).mkdir(parents=True)
        Image.fromarray(np.pad(np.ones((height, width), bool), 9)).save(f"glyphs/{name}/a.png")
    data = el.read_dataset("glyphs")
    sizes = dict(zip(data.labels, (10 ** item["log_size"] for item in data.items), strict=True))
    assert sizes == pytest.approx({"I": 20, "tall": 200, "-": 20}, rel=0.05)
    codes = el.read_dataset("glyphs", shapes="directions").items
    assert codes == [item["directions"] for item in data.items]
    assert editlearn("fit", "glyphs", "-o", "m")[0] == 0
    assert el.load("m").predict(data.items).tolist() == data.labels
    assert "Say how to group" in editlearn("cluster", "glyphs")[2]
