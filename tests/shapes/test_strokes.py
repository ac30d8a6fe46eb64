import json
from pathlib import Path

import numpy as np
import pytest

import editlearn as el

T = [[[0, 0], [10, 0], [20, 0]], [[10, 0], [10, 5], [10, 20]]]
CODE = "0" * 20 + "e" * 10 + "6" * 20
INK = '<ink xmlns="http://www.w3.org/2003/InkML">{}</ink>'


def spiral(times):
    return np.c_[np.cos(9 * times), np.sin(9 * times)] * (1 + times[:, None])


def test_size_place_and_sampling_do_not_count(rng):
    code = el.stroke_code(spiral(np.linspace(0, 1, 200)))
    slow = spiral(np.linspace(0, 1, 5000) ** 3)
    for points in (
        spiral(np.linspace(0, 1, 60)),
        1e4 * slow - 7,
        slow + rng.normal(0, 0.005, slow.shape),
    ):
        assert el.distance(el.stroke_code(points), code) <= 0.1 * len(code)


def test_lifts_dots_and_further_columns():
    assert el.stroke_code(T) == el.stroke_code(np.pad(T, [(0, 0), (0, 0), (0, 1)])) == CODE
    assert el.stroke_code([[(0, 2), (0, 4)], [(0, 0)]], size=4) == "66cccc0"
    assert el.stroke_code([[1, 2]]) == el.stroke_code([[(5, 5), (5, 5)]]) == "0"


@pytest.mark.parametrize(
    ("strokes", "cause"),
    [
        ([], "Stroke 0 is"),
        ([1, 2, 3], "Stroke 0 is"),
        ([T[0], []], "Stroke 1 is"),
        ([T[0], [[0, 0], [np.nan, 1]]], "Point 1 of stroke 1"),
        ([[0, 0], [1e308, -1e308]], "Point 1 of stroke 0"),
        (np.arange(20).reshape(2, 10), "row for each axis"),
    ],
)
def test_bad_strokes_are_named(strokes, cause):
    with pytest.raises(el.InputError, match=cause):
        el.stroke_code(strokes)


def read(tmp_path, name, text, **options):
    (tmp_path / name).write_text(text)
    return el.read_dataset(tmp_path / name, **options)


def test_json_lines_in_every_layout(tmp_path):
    objects = [[{"x": x, "y": y, "t": 0} for x, y in stroke] for stroke in T]
    axes = np.transpose(T, (0, 2, 1)).tolist()
    for key, value in (
        ("strokes", T),
        ("strokes", objects),
        ("strokes", [{"x": x, "y": y} for x, y in axes]),
        ("drawing", axes),
    ):
        data = read(tmp_path, "a.jsonl", json.dumps({key: value, "label": "T"}))
        assert (data.items, data.labels) == ([el.stroke_record(T)], ["T"])
    record = json.dumps({"word": "tee", "drawing": axes})
    assert read(tmp_path, "a.jsonl", record, columns={"label": "word"}).labels == ["tee"]
    with pytest.raises(el.InputError, match=r"line 2: Stroke 0"):
        read(tmp_path, "a.jsonl", "\n".join(json.dumps({"strokes": s}) for s in (T, [[[1]]])))


def test_a_record_without_its_label_is_said_to_have_strokes(tmp_path):
    records = {"strokes": [[[0, 0], [9, 0]]], "label": "-"}, {"strokes": [[[0, 0], [0, 9]]]}
    with pytest.raises(el.InputError, match="has strokes, but the first has strokes and label"):
        read(tmp_path, "a.jsonl", "\n".join(map(json.dumps, records)))


def test_the_commands_learn_from_the_symbols_of_an_expression(editlearn):
    group = '<traceGroup><annotation type="truth">{}</annotation>{}</traceGroup>'.format
    view = '<traceView traceDataRef="{}"/>'.format
    traces = '<trace id="0">0 0, 9 0</trace><trace id="1">4 0, 4 9</trace>'
    symbols = group("T", view(0) + view(1)) + group("-", view(0)) + group("1", view("#1"))
    Path("a.inkml").write_text(INK.format(traces + group("Segmentation", symbols)))
    Path("new.jsonl").write_text(json.dumps({"strokes": T}))
    assert editlearn("fit", "a.inkml", "-o", "m", "--method", "unit")[0] == 0
    assert editlearn("predict", "m", "new.jsonl")[1] == "id\tlabel\n1\tT\n"


def test_raw_positions_get_advice(rng):
    pens = [[*map(tuple, rng.integers(500, size=(9, 2)).tolist())] for _ in range(6)]
    with pytest.raises(el.InputError, match="stroke_record"):
        el.NeighborsClassifier().fit(pens, [0, 1] * 3)
