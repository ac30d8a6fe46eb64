"""The commands and their options. The work is imported on use, so that help is instant."""

import atexit
import gc
import sys
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from .. import __version__
from .._errors import InputError, TimeLimitError
from ..display._text import printable
from ..runtime._advice import in_shell
from ._documents import diff, patch
from ._joins import cluster, link
from ._methods import described
from ._options import (
    DATA,
    Comparing,
    Json,
    Learning,
    Reading,
    Running,
    SampleSet,
    Shortlist,
    argument,
    expand_groups,
    learning_option,
    option,
    output_option,
    reading_option,
    with_plain_help,
)
from ._terminal import ending_quietly, tell

app = typer.Typer(
    cls=with_plain_help(TyperGroup),
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)

_Model = Annotated[Path, argument("MODEL", "A file from `editlearn fit` or `editlearn.save`.")]


def _command(function: Callable[..., None]) -> Callable[..., None]:
    return app.command(cls=with_plain_help(TyperCommand))(ending_quietly()(expand_groups(function)))


def _check_probability(least: float | None) -> None:
    if not 0 <= (least or 0) <= 1:
        raise InputError(f"--min-probability must be from 0 to 1, not {least}.")


def _version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"editlearn {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Learn edit costs from your data, and compare strings, trees and graphs.

    ```
    editlearn sample scanned > scanned.txt
    editlearn sample names > names.txt
    editlearn match scanned.txt names.txt --learn
    ```

    `editlearn COMMAND --help` has the examples and options of a command.
    """


@_command
def evaluate(
    data: Annotated[Path | None, argument("DATA", f"Labelled items, or pairs. {DATA}")] = None,
    *,
    test: Annotated[
        Path | None, option(metavar="FILE", help="Test on this file, and train on all of DATA.")
    ] = None,
    method: Annotated[
        list[str] | None,
        learning_option(
            metavar="NAME", help=f"What to compare with unit costs; repeat it. svm, {described()}"
        ),
    ] = None,
    report: Annotated[
        Path | None,
        output_option(
            metavar="FILE", help="Also write an HTML page, with the costs and worst mistakes."
        ),
    ] = None,
    test_size: Annotated[
        float | None,
        option(
            metavar="SHARE", help="What to hold out if no test rows are named; 0.25 by default."
        ),
    ] = None,
    learning: Learning,
    json: Json = False,
    sample: Annotated[
        SampleSet | None,
        reading_option(metavar="NAME", help="Use a set of `editlearn sample` as DATA."),
    ] = None,
    running: Running,
) -> None:
    """Compare learned costs with unit costs on held-out data.

    ```
    editlearn evaluate --sample digits_freeman --report digits.html
    editlearn evaluate typos.csv --method em
    editlearn evaluate reads.fasta --labels taxa.tsv --column label=family
    ```

    Labelled items are classified. For pairs, each source is looked up among all the targets;
    if some pairs are dissimilar, the precision, recall and F1 of "match or not" follow.
    """
    if (data is None) == (sample is None):
        raise InputError("Give one DATA file, or try --sample digits_freeman.")
    if test_size is not None and not 0 < test_size < 1:
        raise InputError(f"--test-size must be between 0 and 1, not {test_size}.")
    from . import _evaluate, _sides, _work

    path = data or SampleSet(str(sample)).path
    _work.check_paths([path, test, learning.reading.labels, learning.pricing.costs], report)
    task, rows, settings = _sides.load_task(path, test, test_size, learning)
    if settings.examples == "regression" and (report or method):
        raise InputError("--regression has one method and no report. Leave those options out.")
    with _work.working(running):
        if settings.examples == "regression":
            return _evaluate.regress(task, settings, json)
        results, decisions = _evaluate.compare(task, rows.items[0], method or [], settings)
    try:  # neither a closed pipe nor a full disk may cost the other result
        if report:
            title = str(sample or path.resolve().name)
            _evaluate.write_report(report, title, task, results, rows.ids)
    finally:
        _evaluate.print_results(task, results, decisions, json)


@_command
def fit(
    data: Annotated[Path, argument("DATA", f"Labelled items, or pairs. {DATA}")],
    *,
    output: Annotated[Path, option("--output", "-o", metavar="MODEL", help="The file to write.")],
    method: Annotated[
        str | None, learning_option(metavar="NAME", help=f"By default, auto. One of {described()}")
    ] = None,
    references: Annotated[
        Path | None,
        learning_option(
            metavar="CORPUS", help="DATA has no labels, and these are its right forms."
        ),
    ] = None,
    learning: Learning,
    json: Json = False,
    running: Running,
) -> None:
    """Learn a model, and save it.

    ```
    editlearn fit genes.fasta --taxonomy -o taxa.model
    editlearn fit reads.fasta --labels taxa.xlsx -o taxa.model
    editlearn fit glyphs/ -o glyphs.model --method nca
    editlearn fit typos.csv -o typos.model
    editlearn fit typed.txt --references names.txt -o names.model
    ```

    Labelled items give a classifier for `predict`, and pairs give a metric for `match`.
    With `--references`, it saves what `match --learn` would learn.
    """
    from . import _fit, _show, _work

    _work.check_paths([data, references, learning.reading.labels, learning.pricing.costs], output)
    with _work.working(running):
        if references:
            from . import _learn

            model, stored, rows = _learn.fit(data, references, output, method, learning)
        else:
            model, stored, rows = _fit.run(data, output, method, learning)
    _show.print_fitted(model, stored, rows, output, json)


@_command
def predict(
    model: _Model,
    data: Annotated[Path, argument("DATA", f"The items to classify. {DATA}")],
    *,
    min_probability: Annotated[
        float | None,
        option(
            metavar="P", help="Below this, give no label; of a lineage, the ranks that reach it."
        ),
    ] = None,
    probabilities: Annotated[
        bool,
        output_option("--probabilities", help="Add a column for the probability of each class."),
    ] = False,
    explain: Annotated[
        bool,
        output_option(
            "--explain", help="Add the examples that speak for that class, and the edits."
        ),
    ] = False,
    report: Annotated[
        Path | None,
        output_option(metavar="FILE", help="Also explain the first items on an HTML page."),
    ] = None,
    json: Json = False,
    reading: Reading,
    running: Running,
) -> None:
    """Classify items with a saved model.

    ```
    editlearn predict taxa.model new.fastq.gz --min-probability 0.8 > taxa.tsv
    cat reads.fasta | editlearn predict taxa.model - --json
    ```

    Items are read as they were in `fit`, and answered in batches as they are read.
    """
    _check_probability(min_probability)
    from . import _predict, _work

    _work.check_paths([model, data], report)
    with _work.working(running, streaming=True):
        _predict.run(model, data, reading, min_probability, probabilities, explain, report, json)


@_command
def match(
    queries: Annotated[str, argument("QUERIES", f"The items to look up. {DATA}")],
    corpus: Annotated[str, argument("CORPUS", "The references; of pairs, their targets.")],
    *,
    k: Annotated[
        int, option("-k", metavar="N", min=1, help="Matches for each query; 1 by default.")
    ] = 1,
    max_distance: Annotated[
        float | None, option(metavar="D", help="Leave out matches farther than this.")
    ] = None,
    shortlist: Shortlist = None,
    probabilities: Annotated[
        bool,
        output_option("--probabilities", help="Add the probability of each match, under a model."),
    ] = False,
    no_sequences: Annotated[
        bool, output_option("--no-sequences", help="Give queries and matches by their ids alone.")
    ] = False,
    blast: Annotated[
        bool, output_option("--blast", help="Write the twelve columns of BLAST's `-outfmt 6`.")
    ] = False,
    learn: Annotated[
        bool, option("--learn", help="First learn the queries' errors, with no labels.")
    ] = False,
    min_probability: Annotated[
        float | None, option(metavar="P", help="With learned errors: below this, give no match.")
    ] = None,
    split: Annotated[
        Path | None,
        output_option(
            metavar="DIR", help="With learned errors: write each reference's reads to a file."
        ),
    ] = None,
    json: Json = False,
    text: Annotated[
        bool, reading_option("--text", help="QUERIES is the query itself, not a file.")
    ] = False,
    comparing: Comparing,
    running: Running,
) -> None:
    """Find the nearest references of each query.

    ```
    editlearn match typed.txt names.txt --learn
    editlearn match reads.fastq.gz barcodes.fasta --learn --split samples
    editlearn match typed.txt names.txt --model typos.model -k 3
    editlearn match --text jonh names.txt
    editlearn match reads.fastq genes.fasta
    ```

    The search is exact without `--shortlist`, and under unit costs unless a model or costs are
    given. DNA is tried on both strands, under the alignment that its lengths call for, and more
    columns say where each match lies. `--learn` learns costs from the two files alone, finds
    barcodes in reads, and gives each match a probability that allows for none.
    """
    if blast and json:
        raise InputError("--blast and --json are two formats. Give one.")
    if probabilities and (blast or not (comparing.model or learn)):
        raise InputError("--probabilities needs --model, and has no place in --blast.")
    if learn and (comparing.model or text):
        raise InputError("--learn needs a file of queries, and no --model.")
    _check_probability(min_probability)
    from . import _compare, _comparer, _work

    _work.check_paths([queries, corpus, comparing.model, comparing.pricing.costs], None)
    with _work.working(running, streaming=True):
        comparer = _comparer.Comparer.of(comparing)
        if learn or hasattr(comparer.model, "unmatched_"):
            from . import _learn

            if blast or shortlist:
                raise InputError("Learned errors have no use for --blast or --shortlist.")
            calls = _learn.Calls(k, max_distance, min_probability, split, not no_sequences, json)
            return _learn.match(comparer, queries, corpus, calls, text)
        if min_probability is not None or split:
            raise InputError("--min-probability and --split need --learn, or a model of it.")
        wanted = _compare.Wanted(k, max_distance, shortlist)
        layout: _compare.Layout = "blast" if blast else "ids" if no_sequences else "full"
        switches = {"literal": text, "graded": probabilities, "as_json": json}
        _compare.match(comparer, queries, corpus, wanted, layout, **switches)


@_command
def distance(
    a: Annotated[str, argument("A", f"Items, or pairs. {DATA}")],
    b: Annotated[str | None, argument("[B]", "Other items; by default, those of A.")] = None,
    *,
    paired: Annotated[
        bool, option("--paired", help="Compare items of one id, or else row with row.")
    ] = False,
    by_row: Annotated[
        bool, option("--by-row", help="Compare row with row, whatever their ids.")
    ] = False,
    symmetric: Annotated[
        bool, output_option("--symmetric", help="Make the matrix symmetric, with a zero diagonal.")
    ] = False,
    phylip: Annotated[
        bool, output_option("--phylip", help="Write that matrix as PHYLIP, for tree builders.")
    ] = False,
    relaxed_phylip: Annotated[
        bool, output_option("--relaxed-phylip", help="Write it so, with names of over ten letters.")
    ] = False,
    json: Json = False,
    text: Annotated[
        bool, reading_option("--text", help="A and B are the text itself, not files.")
    ] = False,
    comparing: Comparing,
    running: Running,
) -> None:
    """Print the distance from each item of A to each item of B.

    ```
    editlearn distance --text kitten sitting
    editlearn distance genes.fasta > matrix.tsv
    editlearn distance a.faa b.faa --costs BLOSUM62 --gap 1 --gap-open 11
    ```

    Two files of DNA are compared as in `match`; the matrix of one file is global and forward.
    """
    paired, phylip = paired or by_row, phylip or relaxed_phylip
    if (symmetric or phylip) and (b or paired or text or (phylip and json)):
        raise InputError("--symmetric and --phylip give the matrix of A alone, in one format.")
    from . import _distance, _work

    _work.check_paths([] if text else [a, b, comparing.model, comparing.pricing.costs], None)
    with _work.working(running, streaming=True, one_pair=text):
        if symmetric or phylip:
            return _distance.symmetric_matrix(
                comparing, a, as_phylip=phylip, relaxed=relaxed_phylip, as_json=json
            )
        if text:
            return _distance.of_texts(comparing, a, b, as_json=json)
        _distance.of_files(comparing, a, b, paired=paired, by_row=by_row, as_json=json)


_command(link)
_command(cluster)
_command(diff)
_command(patch)


@_command
def show(
    model: _Model,
    *,
    plot: Annotated[
        Path | None, output_option(metavar="FILE", help="Also draw the costs, as PNG, SVG or PDF.")
    ] = None,
    save_costs: Annotated[
        Path | None,
        output_option(metavar="FILE", help="Also write the costs as a table, for `--costs`."),
    ] = None,
    save_matrix: Annotated[
        Path | None,
        output_option(metavar="FILE", help="Also write log-odds for aligners, as NCBI does."),
    ] = None,
    report: Annotated[
        Path | None, output_option(metavar="FILE", help="Also draw a sparse model on an HTML page.")
    ] = None,
    json: Json = False,
) -> None:
    """Describe a saved model, its costs and its landmarks.

    ```
    editlearn show taxa.model
    editlearn show typos.model --plot costs.png --save-costs costs.csv
    ```
    """
    from . import _show, _work

    for output in plot, save_costs, save_matrix, report:
        _work.check_paths([model], output)
    _show.run(model, plot, save_costs, save_matrix, report, json)


@_command
def sample(name: Annotated[SampleSet, argument("NAME", f"One of {', '.join(SampleSet)}.")]) -> None:
    """Print a built-in data set, to try the other commands on.

    ```
    editlearn sample rrna16s_v3 > rrna.tsv
    ```
    """
    sys.stdout.write(name.path.read_text(encoding="utf-8"))


@_command
def compile(
    jobs: Annotated[
        int, option("--jobs", "-j", metavar="N", help="Processes; by default, one for each core.")
    ] = -1,
) -> None:
    """Compile every kernel now, so that no later job waits for one.

    ```
    editlearn compile
    NUMBA_CACHE_DIR=/shared/kernels editlearn compile
    ```

    For container images and clusters. Run it on the kind of processor that will do the work.
    """
    from . import _compile

    _compile.run(jobs)


def main() -> None:
    """Run the command line, with one plain line for each error or warning."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {printable(str(message))}\n"
    atexit.register(gc.freeze)  # Python's last collections would add a fifth to a small job
    try:
        with in_shell():  # on Windows, typer would expand text and patterns as names of files
            app(prog_name="editlearn", windows_expand_args=False)
    except (InputError, TimeLimitError, OSError) as error:
        _fail(error)
    except MemoryError:
        _fail("Out of memory. Use fewer or shorter items.")
    except Exception:  # Python would exit with 1, which for diff means "different"
        traceback.print_exc()
        sys.exit(2)


def _fail(cause: Any) -> None:
    tell(f"Error: {cause}")
    sys.exit(2)
