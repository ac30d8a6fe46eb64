"""The options that several commands share, in groups."""

import functools
import inspect
from dataclasses import asdict, dataclass, is_dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from .._errors import InputError


class SampleSet(StrEnum):
    """The data sets that come with the package."""

    DIGITS = "digits_freeman"
    RRNA = "rrna16s_v3"
    GLYCANS = "glycans_kingdom"
    GENES = "rrna16s_genes"
    READS = "rrna16s_reads"
    NAMES = "names"
    SCANNED = "scanned"

    @property
    def path(self) -> Path:
        """The file: inside the installed package, or else in the checkout."""
        package = Path(__file__).parents[1]
        folders = package / "_samples", package.parent / "data"
        return next(path for folder in folders for path in folder.glob(f"{self}.*"))


TreeMethod = Literal["general", "selkow", "unordered"]
DocumentFormat = Literal["xml", "html", "json", "newick", "brackets", "fasta", "sequence"]


def argument(name: str, help: str) -> Any:
    """Declare a positional argument."""
    return typer.Argument(metavar=name, help=help, show_default=False)


def option(*flags: str, panel: str | None = None, **settings: Any) -> Any:
    """Declare an option, whose help says what its default is where that matters."""
    if flags:  # a switch, unless it names its value; typer would show <bool> as if it took one
        settings.setdefault("metavar", " ")
    return typer.Option(*flags, rich_help_panel=panel, show_default=False, **settings)


def with_plain_help(kind: type[Any]) -> type[Any]:
    """Make a class of typer's commands show ``--help`` as `option` shows a switch."""

    class Command(kind):  # type: ignore[misc]
        def get_help_option(self, context: Any) -> Any:
            switch = super().get_help_option(context)
            switch.metavar = " "
            return switch

    return Command


output_option = functools.partial(option, panel="Output")
learning_option = functools.partial(option, panel="Learning")
reading_option = functools.partial(option, panel="Files")
_labels = functools.partial(option, panel="Labels")
_spelling = functools.partial(option, panel="Text and sequences")
_structure = functools.partial(option, panel="XML and drawings")
_aligning = functools.partial(option, panel="Alignment")
_pricing = functools.partial(option, panel="Costs")
_running = functools.partial(option, panel="Running")

Json = Annotated[bool, output_option("--json", help="Print JSON.")]
DATA = "A table, a sequence file, a folder or an archive; `-` is standard input."
Seed = Annotated[
    int, _running(min=0, max=2**32 - 1, metavar="N", help="Seeds every choice; 0 by default.")
]
Shortlist = Annotated[
    int | None,
    option(metavar="N", min=1, help="Approximate: try only the N that share most k-mers."),
]
Huge = Annotated[bool, reading_option("--huge", help="Allow XML over 256 levels deep.")]
Encoding = Annotated[
    str | None, reading_option(metavar="NAME", help="The code page of text, such as cp1251.")
]
DropGaps = Annotated[bool, _spelling("--drop-gaps", help="Remove the gap signs of alignments.")]
UAsT = Annotated[bool, _spelling("--u-as-t", help="Read the U of RNA as T.")]
ModelPath = Annotated[
    Path | None, _pricing(metavar="FILE", help="Compare as this model from `fit` does.")
]
TreeMethodOption = Annotated[
    TreeMethod | None,
    _aligning(
        metavar="NAME",
        help="For trees: general; selkow, which edits whole subtrees; or unordered, which ignores "
        "the order of children.",
    ),
]


@dataclass
class Reading:
    """How to read a data set."""

    labels: Annotated[
        Path | None,
        _labels(metavar="FILE", help="A table of `id` and `label` for the items."),
    ] = None
    label_pattern: Annotated[
        str | None,
        _labels(metavar="REGEX", help="Take labels from FASTA headers or paths: the first group."),
    ] = None
    taxonomy: Annotated[
        bool,
        _labels("--taxonomy", help="Labels are lineages, from headers or from `--labels`."),
    ] = False
    column: Annotated[
        list[str] | None,
        reading_option(
            metavar="ROLE=HEADER",
            help="Say which column is the item, tree, label, source, target, split, group, id or "
            "count. Several items, and any of the role number, are the fields of a record.",
        ),
    ] = None
    feature: Annotated[
        list[str] | None,
        reading_option(metavar="HEADER", help="A column of numbers to use; repeat it."),
    ] = None
    format: Annotated[
        str | None,
        reading_option(
            metavar="NAME", help="Such as table, lines or fasta. By default, it is found."
        ),
    ] = None
    encoding: Encoding = None
    sheet: Annotated[
        str | None, reading_option(metavar="NAME", help="The sheet of a workbook.")
    ] = None
    decimal: Annotated[
        str | None, reading_option(metavar=".|,", help="The decimal mark of a table of numbers.")
    ] = None
    tokens: Annotated[bool, _spelling("--tokens", help="Compare words, not characters.")] = False
    keep_case: Annotated[
        bool, _spelling("--keep-case", help="Tell lower from upper case, in DNA too.")
    ] = False
    ignore_case: Annotated[
        bool, _spelling("--ignore-case", help="Read all text as upper case.")
    ] = False
    unicode_form: Annotated[
        str | None, _spelling(metavar="FORM", help="Of text: NFC by default, NFKC, or none.")
    ] = None
    drop_gaps: Annotated[
        bool | None,
        _spelling("--drop-gaps/--keep-gaps", help="By default, sequences lose their gap signs."),
    ] = None
    u_as_t: Annotated[
        bool | None,
        _spelling("--u-as-t/--keep-u", help="By default, the U of RNA is read as T."),
    ] = None
    ignore_sizes: Annotated[
        bool, _spelling("--ignore-sizes", help="Count a record once, whatever its `;size=`.")
    ] = False
    xml_tags: Annotated[bool, _structure("--xml-tags", help="Compare the tags of XML alone.")] = (
        False
    )
    xml_attributes: Annotated[
        bool, _structure("--xml-attributes", help="Compare the tags and attributes of XML.")
    ] = False
    xml_text: Annotated[
        bool, _structure("--xml-text", help="Compare the tags and text of XML.")
    ] = False
    ink: Annotated[
        str | None,
        _structure(
            metavar="SHADE", help="Of a glyph: dark or light. By default, not the border's."
        ),
    ] = None
    huge: Huge = False
    outlines: Annotated[
        str | None,
        _structure(metavar="WHICH", help="Of a glyph: all (the default), or the largest."),
    ] = None
    shapes: Annotated[
        str | None,
        _structure(
            metavar="FORM", help="Read a drawing as a record (the default), or as directions alone."
        ),
    ] = None

    @property
    def settles_xml(self) -> bool:
        """Whether an option says which parts of XML count."""
        return self.xml_tags or self.xml_attributes or self.xml_text

    def keywords(self, stored: dict[str, Any] | None = None) -> dict[str, Any]:
        """Return the keywords of `read_dataset`: those given, over those stored with a model."""
        from ..io.readers._roles import FIELD_ROLES  # which --help need not wait for

        given = asdict(self)
        given["attributes"], given["text"] = given.pop("xml_attributes"), given.pop("xml_text")
        if given.pop("xml_tags") and (self.xml_attributes or self.xml_text):
            raise InputError("--xml-tags leaves out attributes and text. Give it alone.")
        given["features"] = given.pop("feature")
        columns = given["columns"] = {}
        for column in given.pop("column") or []:
            role, sign, header = column.partition("=")
            if not sign:
                raise InputError(
                    f"Write --column ROLE=HEADER, such as label=family, not {column!r}."
                )
            known = columns.setdefault(role, header)
            if header in (known := [known] if isinstance(known, str) else known):
                continue
            if role not in FIELD_ROLES:
                raise InputError(
                    f"--column names both {known[0]!r} and {header!r} as the {role}, which is "
                    "one column. Give one of them, or join them into one column of the file."
                )
            columns[role] = [*known, header]
        replaced = ("keep_case", "ignore_case") if self.keep_case or self.ignore_case else ()
        parts = ("attributes", "text") if self.xml_tags else ()
        dropped = *replaced, *parts, "taxonomy"  # which describes a model's own labels
        kept = {name: value for name, value in (stored or {}).items() if name not in dropped}
        denied = {name: False for name in ("drop_gaps", "u_as_t") if given[name] is False}
        return kept | denied | {name: value for name, value in given.items() if value}


@dataclass
class Pricing:
    """Costs that are given rather than learned."""

    costs: Annotated[
        str | None,
        _pricing(
            metavar="FILE",
            help="A table of costs, or dna; or with `--gap`, a substitution matrix like BLOSUM62.",
        ),
    ] = None
    gap: Annotated[
        float | None,
        _pricing(metavar="COST", min=0, help="The matrix's penalty for each symbol of a gap."),
    ] = None
    gap_open: Annotated[
        float | None,
        _pricing(metavar="COST", min=0, help="What a run of insertions or deletions costs more."),
    ] = None
    unknown: Annotated[
        float | None,
        _pricing(metavar="COST", min=0, help="The cost of editing a symbol that `--costs` lacks."),
    ] = None
    conversion: Annotated[
        str | None,
        _pricing(
            metavar="NAME", help="Of a matrix's scores: distance (the default), shift or negate."
        ),
    ] = None

    def keywords(self) -> dict[str, Any]:
        """Return the options that were given."""
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass
class Aligning:
    """Which alignments count."""

    align: Annotated[
        Literal["global", "infix", "prefix", "suffix", "contains", "local"] | None,
        _aligning(
            metavar="NAME",
            help="Compare with all of a reference (global), or its best stretch (infix), start "
            "(prefix) or end (suffix); find it in the query (contains); or align locally (local).",
        ),
    ] = None
    strand: Annotated[
        Literal["forward", "both"] | None,
        _aligning(metavar="NAME", help="Of DNA and RNA: forward, or both."),
    ] = None
    tree_method: TreeMethodOption = None

    def keywords(self) -> dict[str, Any]:
        """Return those parameters of an edit metric that were given."""
        if self.align and self.tree_method:
            raise InputError("--align is for sequences and --tree-method for trees. Give one.")
        given = {"method": self.align or self.tree_method, "strand": self.strand}
        return {name: value for name, value in given.items() if value}


@dataclass(kw_only=True)
class Comparing:
    """How items are read and compared."""

    model: ModelPath = None
    normalize: Annotated[
        bool, _pricing("--normalize", help="Divide by the cost of replacing everything: 0 to 1.")
    ] = False
    keep_n: Annotated[
        bool, _aligning("--keep-n", help="Compare a run of N as other letters are compared.")
    ] = False
    aligning: Aligning
    pricing: Pricing
    reading: Reading

    @property
    def is_plain(self) -> bool:
        """Whether no option but a model says how to compare."""
        return not (self.normalize or self.aligning.keywords() or self.pricing.keywords())


@dataclass(kw_only=True)
class Learning:
    """How examples are read, and what every learner is told."""

    regression: Annotated[
        bool, learning_option("--regression", help="The labels are numbers to predict.")
    ] = False
    classes: Annotated[
        bool,
        learning_option(
            "--classes", help="The labels are classes, though they are numbers or rare."
        ),
    ] = False
    seed: Seed = 0
    effort: Annotated[
        float,
        learning_option(
            metavar="TIMES", help="The work of a fit: 0.1 for a quick look, 10 for long items."
        ),
    ] = 1.0
    full_precision: Annotated[
        bool,
        learning_option("--full-precision", help="Do not round learned costs; this is slower."),
    ] = False
    aligning: Aligning
    pricing: Pricing
    reading: Reading

    def keywords(self) -> dict[str, Any]:
        """Return the arguments of the estimators."""
        if not 0 < self.effort < float("inf"):
            raise InputError(f"--effort must be a positive number, not {self.effort}.")
        return {
            "random_state": self.seed,
            "effort": self.effort,
            "rounded": not self.full_precision,
        }


@dataclass
class Running:
    """Where the work is done."""

    jobs: Annotated[
        int, _running("--jobs", "-j", metavar="N", help="Threads; by default, every core.")
    ] = -1
    scheduler: Annotated[
        str | None, _running(metavar="ADDRESS", help="Work on this Dask cluster.")
    ] = None


def expand_groups(command: Any) -> Any:
    """Turn each parameter that is a dataclass into the options that are its fields, and so on."""
    declared = inspect.signature(command).parameters.values()
    groups = {p.name: expand_groups(p.annotation) for p in declared if is_dataclass(p.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command, updated=())
    def expanded(**values: Any) -> Any:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in fields[name]})
        return command(**values)

    flat = [parameter for parameter in declared if parameter.name not in groups]
    flat += [field for group in fields.values() for field in group.values()]
    expanded.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat]
    )
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return expanded
