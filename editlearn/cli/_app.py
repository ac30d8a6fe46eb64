"""The commands and their options. The work is imported on use, so that help is instant."""

import sys
import traceback
import warnings
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import __version__
from ..core._errors import InputError
from ._terminal import printable

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Method(StrEnum):
    """The metrics that `evaluate` can compare."""

    UNIT = "unit"
    EM = "em"
    GESL = "gesl"
    GESL_PAPER = "gesl-paper"


class Sample(StrEnum):
    """The data sets that come with the package."""

    DIGITS = "digits_freeman"
    RRNA = "rrna16s_v3"
    GLYCANS = "glycans_kingdom"


class TreeMethod(StrEnum):
    """The edit distances of trees."""

    GENERAL = "general"
    SELKOW = "selkow"


class Format(StrEnum):
    """What `diff` can read."""

    XML = "xml"
    JSON = "json"
    NEWICK = "newick"
    BRACKETS = "brackets"
    FASTA = "fasta"
    SEQUENCE = "sequence"


def _version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"editlearn {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Learn edit costs from labelled or paired data, and compare strings and trees."""


def _reading(*flags: str, **options: Any) -> Any:
    return typer.Option(*flags, rich_help_panel="Reading", show_default=False, **options)


_HugeOption = Annotated[bool, _reading("--huge", help="Allow XML over 256 levels deep.")]
_TreeMethodOption = Annotated[
    TreeMethod | None,
    typer.Option(help="For trees: general, or selkow, which edits whole subtrees and is lighter."),
]


@app.command()
def evaluate(
    data: Annotated[
        Path | None,
        typer.Argument(
            metavar="DATA",
            help="TSV or CSV with the columns `label` and `sequence` or `tree`, or `source` and "
            "`target`; FASTA with `--labels`; or a folder of `LABEL/FILE.xml`. May be gzipped.",
            show_default=False,
        ),
    ] = None,
    test: Annotated[
        Path | None, typer.Option(help="Test on this file, and train on all of DATA.")
    ] = None,
    method: Annotated[
        list[Method] | None,
        typer.Option(
            help="A learner to compare with unit costs; may be repeated. By default em and gesl.",
            case_sensitive=False,
        ),
    ] = None,
    tree_method: _TreeMethodOption = None,
    test_size: Annotated[
        float, typer.Option(help="The share to hold out, without `--test` or a `split` column.")
    ] = 0.25,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seeds every choice.")] = 0,
    jobs: Annotated[int, typer.Option("--jobs", "-j", help="Threads; -1 is every core.")] = -1,
    json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
    sample: Annotated[Sample | None, _reading(help="Use a built-in data set as DATA.")] = None,
    labels: Annotated[
        Path | None, _reading(help="A table of `id` and `label` for the items.")
    ] = None,
    column: Annotated[
        list[str] | None,
        _reading(
            metavar="ROLE=HEADER",
            help="Say which column is the item, tree, label, source, target, split or id.",
        ),
    ] = None,
    tokens: Annotated[bool, _reading("--tokens", help="Compare words, not characters.")] = False,
    keep_case: Annotated[bool, _reading("--keep-case", help="Keep lower case in FASTA.")] = False,
    xml_attributes: Annotated[
        bool, _reading("--xml-attributes", help="Compare the attributes of XML too.")
    ] = False,
    xml_text: Annotated[bool, _reading("--xml-text", help="Compare the text of XML too.")] = False,
    huge: _HugeOption = False,
) -> None:
    """Compare learned costs with unit costs on held-out data.

    Labelled items are classified by their nearest neighbour. For pairs, each source is looked
    up among all the targets.

    ```
    editlearn evaluate --sample digits_freeman
    editlearn evaluate typos.csv --method em
    editlearn evaluate reads.fasta --labels taxa.tsv --column label=family
    ```
    """
    if (data is None) == (sample is None):
        raise InputError("Give one DATA file, or try --sample digits_freeman.")
    if not 0 < test_size < 1:
        raise InputError(f"--test-size must be between 0 and 1, not {test_size}.")
    from . import _evaluate

    reading = {
        "labels": labels,
        "columns": _roles(column),
        "tokens": tokens,
        "keep_case": keep_case,
        "attributes": xml_attributes,
        "text": xml_text,
        "huge": huge,
    }
    path = data or _evaluate.sample_path(str(sample))
    task = _evaluate.load_task(path, test, reading, test_size, seed)
    options = {"method": tree_method and str(tree_method), "random_state": seed, "n_jobs": jobs}
    _evaluate.run(task, [Method.UNIT, *(method or [Method.EM, Method.GESL])], options, json)


@app.command()
def diff(
    a: Annotated[str, typer.Argument(metavar="A", help="The old file.", show_default=False)],
    b: Annotated[str, typer.Argument(metavar="B", help="The new file.", show_default=False)],
    method: _TreeMethodOption = None,
    json: Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")] = False,
    text: Annotated[
        bool, _reading("--text", help="A and B are the text itself, not files.")
    ] = False,
    format: Annotated[
        Format | None, _reading(help="By default, found from the file's name and content.")
    ] = None,
    ignore_attributes: Annotated[
        bool, _reading("--ignore-attributes", help="Leave out the attributes of XML.")
    ] = False,
    ignore_text: Annotated[
        bool, _reading("--ignore-text", help="Leave out the text of XML.")
    ] = False,
    huge: _HugeOption = False,
) -> None:
    """Show the fewest edits that turn A into B.

    Compares two XML, JSON, Newick or bracket files as trees, or two sequences. The score runs
    from 0 (the same) to 1. The exit status is 0 if they are the same, 1 if not, and 2 on trouble.

    ```
    editlearn diff old.xml new.xml
    editlearn diff a.json b.json --json
    editlearn diff --text kitten sitting
    ```
    """
    from . import _diff

    xml = {"attributes": not ignore_attributes, "text": not ignore_text, "huge": huge}
    documents = _diff.load(a, b, format and str(format), xml, literal=text)
    raise typer.Exit(_diff.run(*documents, method and str(method), json))


def _roles(columns: list[str] | None) -> dict[str, str]:
    for column in columns or []:
        if "=" not in column:
            raise InputError(f"Write --column ROLE=HEADER, such as label=family, not {column!r}.")
    return dict(column.split("=", 1) for column in columns or [])


def main() -> None:
    """Run the command line, with one plain line for each error or warning."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {printable(str(message))}\n"
    try:
        app(prog_name="editlearn")
    except InputError as error:
        typer.echo(f"Error: {printable(str(error))}", err=True)
        sys.exit(2)
    except Exception:  # Python would exit with 1, which for diff means "different"
        traceback.print_exc()
        sys.exit(2)
