"""The commands say what they read, and their advice can be followed in the shell."""

import errno
import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import editlearn as el
from editlearn.cli import _compare, _distance, _predict
from tests.cli.common import column, complaints, table

pytestmark = pytest.mark.oldest


@pytest.fixture
def run(editlearn, tmp_path):
    """Run a command line among the awkward files."""
    shutil.copytree(Path(__file__).parents[1] / "io" / "files", tmp_path, dirs_exist_ok=True)
    return lambda line: editlearn(*shlex.split(line))


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (
            "evaluate noise.csv --method unit",
            [
                "noise.csv as table, 200 rows, label 'label', 2 features ['a', 'b']; "
                "unused: ['sample_id']"
            ],
        ),
        (
            "fit sized.fasta --labels labels.tsv --method unit -o m",
            [
                "sized.fasta as fasta, 2 rows, counted",
                "labels.tsv as table, id 'id', label 'label'.",
            ],
        ),
        (
            "match two.fasta seqs.qza",
            ["seqs.qza as fasta, 2 rows.", "two.fasta as fasta, 2 rows.", "as nucleotides"],
        ),
        ("distance trees.tre", ["trees.tre as nexus trees, 2 rows.", "as phylogenies"]),
        ("distance merged.xlsx", ["merged.xlsx as workbook, 4 rows, item"]),
        ("diff a.gb b.gb", ["a.gb as genbank.", "b.gb as genbank."]),
        ("distance --text a b", []),
    ],
)
def test_a_line_says_what_each_file_held(run, line, said):
    for printed, start in zip(run(line)[2].splitlines(), said, strict=True):
        assert printed.startswith(f"Read {start}")


@pytest.mark.parametrize(
    ("line", "flags", "result"),
    [
        ("distance typo_word.csv", "--column source=typo --column target=word", "\tdistance"),
        ("distance codes.csv", "--column source=left --column target=right", "2\t2\t2"),
        ("distance records.json", "--column item=dna", "id\t1\t2"),
    ],
)
def test_the_flags_that_are_named_work(run, line, flags, result):
    err = run(line)[2]
    assert flags in err
    assert not re.search(r"\w=[{' .,]", err)
    status, out, err = run(f"{line} {flags}")
    assert (status, result in out, flags in err) == (0, True, False)


@pytest.mark.parametrize(
    ("line", "flag", "value"),
    [
        ("distance sec.faa stop_b.faa --costs BLOSUM62 --gap 4", "--unknown", "9"),
        (
            "distance --text A C --costs DAYHOFF --gap 4 --conversion negate",
            "--conversion",
            "shift",
        ),
        ("distance trees.tre --gap-open 1", "--gap-open", "0"),
    ],
)
def test_errors_of_the_library_name_flags_too(run, line, flag, value):
    status, _, err = run(line)
    assert (status, flag in err, "=" in err) == (2, True, False)
    assert run(f"{line} {flag} {value}")[0] == 0


def test_advice_is_for_python_again_once_a_command_has_ended(run):
    assert "--column" in run("distance codes.csv")[2]
    with pytest.raises(el.InputError, match=r"^(?!.* --).*columns="):
        el.read_dataset("codes.csv")


def test_a_job_that_is_too_large_names_a_flag(run, monkeypatch):
    monkeypatch.setattr("editlearn.runtime._limits.memory_limit", lambda: 2**22)
    tree = "{r" + ("{a" + "{b}" * 40 + "}") * 40 + "}"
    line = f"distance --text --format brackets {tree} {tree.replace('b', 'c', 1)}"
    status, _, err = run(line)
    assert (status, "--tree-method selkow" in err) == (2, True)
    assert run(f"{line} --tree-method selkow")[1] == "1\n"


def test_an_unknown_symbol_has_the_cost_that_is_given(run):
    line = "distance sec.faa stop_b.faa --costs BLOSUM62 --gap 4 --unknown 1.5"
    assert column(run(line), "p") == ["1.5"]
    with pytest.raises(el.InputError, match=r"unknown=COST"):
        el.distance("U", "V", el.io.from_substitution_matrix("BLOSUM62", gap=4))


@pytest.mark.parametrize("command", ["distance", "diff"])
def test_an_encoding_can_be_named(run, command):
    Path("other.txt").write_text("Dvořák\nČapek\n", encoding="utf-8")
    with pytest.warns(UserWarning, match="Windows-1250 was assumed.* --encoding"):
        run(f"{command} czech.txt other.txt")
    out = run(f"{command} czech.txt other.txt --encoding cp1250")[1]
    assert "distance 0," in out or "1\t0\t" in out


def test_markup_that_is_no_xml_can_be_compared_as_text(run):
    Path("a.tpl").write_text("<p>a<br></p>")
    assert "--format sequence" in run("diff a.tpl a.tpl")[2]
    assert run("diff a.tpl a.tpl --format sequence")[0] == 0


def test_only_the_fields_of_a_record_are_several_columns(run):
    line = "match shops_a.csv shops_b.csv --column item=name"
    status, _, err = run(f"{line} --column id=name --column id=address")
    assert (status, "both 'name' and 'address'" in err) == (2, True)
    assert all("|" in query for query in column(run(f"{line} --column item=address"), "query"))
    assert column(run(line), "match_id") == ["A", "C"]


def test_one_of_two_files_may_be_a_plain_list(run):
    Path("list.txt").write_text("Red Lyon\n")
    assert column(run("match list.txt shops_b.csv --column item=name"), "match_id") == ["B"]
    assert len(table(run("match shops_b.csv list.txt --column item=name"))) == 3
    assert run("match list.txt list.txt --column item=name")[0] == 2


@pytest.mark.parametrize(
    "line",
    [
        "match dna_read.fasta rna_refs.fasta",
        "match --text TTGTCTTAGTTCTTAT rna_refs.fasta",
        "distance rna_refs.fasta dna_read.fasta",
        "distance --text --format fasta '>a\nAAT' '>b\nAAU'",
        "distance both.fasta",
    ],
)
def test_u_meets_t(run, line):
    Path("both.fasta").write_text(">a\nACGTACGT\n>b\nACGUACGU\n")
    before, after = run(f"{line} --keep-u")[1], run(line)[1]
    assert len(re.findall(r"(?<!\S)0\b", after)) > len(re.findall(r"(?<!\S)0\b(?!\.)", before))


@pytest.mark.parametrize("references", ["rna_refs.fasta", "aligned_refs.fasta"])
def test_rna_and_alignments_meet_plain_dna(run, references):
    assert column(run(f"match dna_read.fasta {references}"), "distance") == ["0"]
    run(f"fit {references} --label-pattern .+ --method unit -o m")
    assert column(run("predict m dna_read.fasta"), "label") == [el.read_dataset(references).ids[1]]


@pytest.mark.parametrize("size", [1, 2000])
def test_an_empty_query_has_an_empty_answer(run, monkeypatch, size):
    for module in (_compare, _predict):
        monkeypatch.setattr(module, "BATCH", size)
    outcome = run("match trimmed.fastq two.fasta")
    assert column(outcome, "query_id") == ["r1", "r2", "r3"]
    assert column(outcome, "distance") == ["0", "", "0"]
    assert "3 rows. Empty items, which have no answer: 1.\n" in outcome[2]
    run("fit sized.fasta --labels labels.tsv --method unit -o m")
    answers = json.loads(run("predict m trimmed.fastq --json")[1])
    assert [answer["label"] for answer in answers] == ["Alpha", None, "Beta"]


def test_an_empty_read_has_a_distance(run):
    outcome = run("distance trimmed.fastq two.fasta")
    assert (column(outcome, "101")[:2], "'r2', count as empty" in outcome[2]) == (["0", "10"], True)


@pytest.mark.parametrize("name", ["card.png", "seqs.qza", "merged.xlsx"])
def test_diff_sends_what_is_no_text_to_distance(run, name):
    assert "editlearn distance" in run(f"diff {name} {name}")[2]
    assert run(f"distance {name} {name}")[0] == 0


def test_a_query_that_lacks_a_number_has_an_empty_answer(run):
    Path("known.csv").write_text("a,b\n1,2\n5,6\n")
    Path("new.csv").write_text("a,b\n5,5\n1,\n1,2\n")
    assert column(run("match new.csv known.csv"), "match_id") == ["2", "", "1"]


def test_a_model_remembers_its_columns(run):
    Path("people.csv").write_text("word,who,sex\nx,Anna,f\nx,Bob,m\n")
    Path("list.txt").write_text("Rob\n")
    run("fit people.csv --column item=who --column label=sex --method unit -o m")
    assert column(run("predict m people.csv"), "label") == ["f", "m"]
    assert column(run("predict m list.txt"), "label") == ["m"]
    assert "item 'word'" in run("predict m people.csv --column item=word")[2]
    assert "item who" in run("show m")[1]
    run("fit names.csv --column item=name --method unit -o m")
    assert column(run("predict m names.csv"), "label") == [*"ffmm"]


def test_a_model_of_pairs_finds_either_side_alone(run):
    run("fit typo_word.csv --column source=typo --column target=word --method unit -o m")
    Path("new.csv").write_text("note,typo\nx,fone\n")
    Path("words.csv").write_text("word,count\nthe,9\nphone,2\n")
    assert column(run("match new.csv words.csv --model m"), "match") == ["phone"]


def test_text_is_no_pattern_of_files_on_windows(run, monkeypatch):
    class Windows:
        name = "nt"

        def __getattr__(self, name):
            return getattr(sys.modules["os"], name)

    monkeypatch.setattr("typer.core.os", Windows())
    assert run("distance --text two* two")[1] == "1\n"


def test_a_closed_pipe_is_quiet_on_windows(run, monkeypatch):
    def write(*_):
        monkeypatch.setattr(sys, "platform", "win32")
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(_distance, "write_rows", write)
    status, _, err = run("distance two.fasta")
    assert (status, complaints(err)) == (141, [])
