"""The role "group": the patient, writer or other source of each row."""

import json

import pytest

import editlearn as el
from editlearn.io.readers._dataset import read_batches, read_whole

ROWS = [("walk", "x", "7"), ("talk", "y", "7"), ("jump", "x", "9"), ("look", "y", "9")]
GROUPS = ["7", "7", "9", "9"]


@pytest.fixture
def table(tmp_path):
    def write(header, rows=ROWS, name="t.csv"):
        (tmp_path / name).write_text("\n".join(map(",".join, [header.split(","), *rows])))
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "name", ["patient", "Subject ID", "WriterID", "donor_no", "group", "Patient #", "USUBJID"]
)
def test_a_usual_name_is_a_group_unasked(table, tmp_path, name):
    records = (json.dumps({"word": x, "label": y, name: int(group)}) for x, y, group in ROWS)
    (tmp_path / "t.jsonl").write_text("\n".join(records))
    for path in (table(f"word,label,{name}"), tmp_path / "t.jsonl"):
        data = el.read_dataset(path)
        assert data.groups == GROUPS
        assert f"group {name!r}" in data.schema.summary()
        assert "known_columns" not in data.schema.stored()


@pytest.mark.parametrize("other", ["group", "author"])
def test_a_patient_comes_before_a_vaguer_name(table, other):
    path = table(f"word,label,{other},subject_num", [(x, y, y, group) for x, y, group in ROWS])
    assert el.read_dataset(path).groups == GROUPS


def test_any_column_can_be_named_or_none(table):
    path = table("word,label,site,patient", [(*row, "p") for row in ROWS])
    assert el.read_dataset(path, columns={"group": "Site"}).groups == GROUPS
    assert el.read_dataset(path, columns={"group": ""}).groups is None
    with pytest.raises(el.InputError, match="has a 'ward' to be its group"):
        el.read_dataset(path, columns={"group": "ward"})


@pytest.mark.parametrize(("name", "columns"), [("patient", {}), ("site", {"group": "site"})])
def test_a_table_of_labels_gives_groups(table, tmp_path, name, columns):
    (tmp_path / "t.fa").write_text("".join(f">{x}\nACGT\n" for x, _, _ in ROWS))
    data = el.read_dataset(tmp_path / "t.fa", labels=table(f"id,label,{name}"), columns=columns)
    assert data.groups == GROUPS


def test_inkml_gives_its_writers(tmp_path):
    letter = (
        '<traceGroup><annotation type="truth">l</annotation><trace>0 0,0 9</trace></traceGroup>'
    )
    for name, writer in enumerate("79"):
        notes = (
            f'<annotation type="writer">{writer}</annotation><annotation type="age">5</annotation>'
        )
        (tmp_path / f"{name}.inkml").write_text(f"<ink>{notes}{2 * letter}</ink>")
    assert el.read_dataset(tmp_path).groups == GROUPS
    assert el.read_dataset(tmp_path, columns={"group": "age"}).groups == ["5"] * 4


def test_a_pattern_gives_groups(tmp_path):
    (tmp_path / "t.fa").write_text("".join(f">{group}_{y}\nACGT\n" for _, y, group in ROWS))
    data = el.read_dataset(tmp_path / "t.fa", label_pattern=r"(?P<group>\d)_(\w)")
    assert (data.labels, data.groups) == ([*"xyxy"], GROUPS)


@pytest.mark.parametrize(("name", "columns"), [("subject", {}), ("site", {"group": "site"})])
def test_a_group_is_no_feature_unless_it_is_listed(table, name, columns):
    rows = [(f"{k}.5", f"{k * k}.5", y, group) for k, (_, y, group) in enumerate(ROWS)]
    path = table(f"a,b,label,{name}", rows)
    data = el.read_dataset(path, columns=columns)
    assert (data.features, data.groups) == (["a", "b"], GROUPS)
    assert el.read_dataset(path, features=["a", name]).groups is None


def test_a_number_is_one_group_however_it_is_written(table):
    path = table("word,label,patient", [*ROWS[:3], ("look", "y", "9.0")])
    assert el.read_dataset(path).groups == GROUPS


def test_other_roles_come_first(table):
    named = [(x, f"w{group}") for x, _, group in ROWS]
    writers = read_whole(table("word,writer", named))
    assert (writers.labels, writers.groups) == (["w7", "w7", "w9", "w9"], None)
    assert read_whole(table("subject,label", named)).items[0] == "walk"
    assert list(read_whole(table("name,patient", named), "items").items[0]) == ["walk", "w7"]
    both = read_whole(table("word,outcome,writer", [(x, y, f"w{g}") for x, y, g in ROWS]))
    assert (both.labels, both.groups) == ([*"xyxy"], writers.labels)


def test_a_row_without_a_group_has_its_own_and_queries_need_none(table):
    path = table("word,label,patient", [*ROWS, ("ask", "x", ""), ("pull", "y", "")])
    assert len({*el.read_dataset(path).groups}) == 4
    assert next(read_batches(path)).groups is None
