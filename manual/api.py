"""The API, from the docstrings: an index of the public names, and a page for each group of them."""

import inspect
import re
import textwrap
from operator import attrgetter
from typing import NamedTuple

import editlearn as el


class Group(NamedTuple):
    """Names that share a page."""

    slug: str
    title: str
    names: list[str]
    note: str


def _all_of(package):
    return [f"{package}.{name}" for name in getattr(el, package).__all__]


def _words(names):
    return names.split()


GROUPS = [
    Group(
        "distances",
        "Distances",
        _words("""distance edit_script pairwise_distances paired_distances nearest within Index diff
        teds median"""),
        "`costs=None` means unit costs. See [Costs and alignments](distances.md).",
    ),
    Group(
        "items",
        "Items, costs and scripts",
        _words("""EditCosts dna_costs text_costs stroke_costs EditScript EditOperation Tree Record
        Edge chain_code glyph_record stroke_code stroke_record Symbolizer"""),
        "In a notebook, costs display as a coloured table, and a script as an alignment.",
    ),
    Group(
        "metrics",
        "Metrics",
        _words("""EditDistance StochasticEditDistance ContextEditDistance GESL EditNCA BEDL
        LocalAlignment"""),
        "These scikit-learn estimators learn by `fit` or `fit_pairs`. See "
        "[Choosing a learner](learning.md).",
    ),
    Group(
        "classifiers",
        "Classifiers and transformers",
        _words("""EditClassifier NeighborsClassifier SparseSimilarityClassifier SimilarityMap
        NeighborsTransformer"""),
        "Those that take a metric fit a clone of it. Wrap a trained one in `FrozenEstimator`.",
    ),
    Group(
        "tasks",
        "Other tasks",
        _words("EditCorrector EditMatcher EditClustering EditRegressor"),
        "See [Learning with no labels](correcting.md) and [Records and other tasks](tasks.md).",
    ),
    Group(
        "files",
        "Files",
        _words("read_dataset Dataset save load")
        + [name for name in _all_of("io") if name.removeprefix("io.") not in el.__all__],
        "See [Formats](formats.md).",
    ),
    Group(
        "plot",
        "Pictures",
        _all_of("plot"),
        "Each draws with matplotlib and returns the axes. `docs/pictures/draw.py` draws these.\n\n"
        "![Learned costs, two embeddings, and two contours aligned](pictures/digits.png)\n\n"
        "![A tree mapping, a contour and the four curves](pictures/gallery.png)",
    ),
    Group("vectors", "Vectors", _all_of("vectors"), "See [Vectors](vectors.md)."),
    Group("bounds", "Bounds", _all_of("bounds"), "See [Similarity](similarity.md)."),
    Group(
        "errors",
        "Errors",
        _words("InputError TooLargeError TimeLimitError"),
        "See [Limits](limits.md).",
    ),
]
INTRODUCTION = """# API

These are all the public names, after `import editlearn as el`. Each has a full docstring, which the
site shows, as does `help(el.nearest)`.

An **item** is a sequence (text, bytes, a Biopython record or a list of tokens), a `Record`, a
`Tree` or a networkx graph. A **collection** is a list, tuple, 1-D array, Series or DataFrame of one
kind of item. Distances turn their first argument, the observed item, into their second, the
reference."""
SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
# What scikit-learn and our own classifiers ask of an estimator, and users do not.
PLUMBING = re.compile(r"set_\w+_request|known_scale|has_own_similarity|takes_unlabeled")
LISTS = {"Parameters", "Attributes", "Returns", "Yields", "Raises"}


def index(linked=False):
    """Return each name with the first line of its docstring; if `linked`, as a link to the rest."""
    parts = [INTRODUCTION]
    for group in GROUPS:
        rows = ["| name | summary |", "|---|---|"]
        for name in group.names:
            cell = f"[`{name}`](api/{group.slug}.md#{name})" if linked else f"`{name}`"
            summary = _prose(inspect.getdoc(attrgetter(name)(el)).partition("\n")[0])
            rows.append("| " + " | ".join([cell, summary.replace("|", r"\|")]) + " |")
        parts += [f"## {group.title}", "\n".join(rows), group.note]
    return "\n\n".join(parts) + "\n"


def page(group):
    """Return the docstrings of a group. A member that classes share is written out once."""
    parts, written = [f"# {group.title}"], {}
    for name in group.names:
        value = attrgetter(name)(el)
        parts += _entry("##", name, value)
        shared = []
        for key, member in _members(value):
            anchor = written.setdefault((key, inspect.getdoc(member)), f"{name}.{key}")
            if anchor == f"{name}.{key}":
                parts += _entry("###", anchor, member)
            else:
                shared.append(f"[`{key}`](#{anchor})")
        if shared:
            parts.append(f"`{name}` also has {', '.join(shared)}.")
    return "\n\n".join(parts) + "\n"


def _members(kind):
    """Yield the public methods and properties that editlearn's own classes give to `kind`."""
    ours = [
        base for base in getattr(kind, "__mro__", ()) if base.__module__.startswith("editlearn")
    ]
    for key in dict.fromkeys(key for base in ours for key in vars(base) if key[0] != "_"):
        member = getattr(kind, key, None)
        is_code = inspect.isroutine(member) or isinstance(member, property)
        if is_code and inspect.getdoc(member) and not PLUMBING.fullmatch(key):
            yield key, member


def _entry(level, name, value):
    short = name if level == "##" else name.rpartition(".")[2]
    parts = [f"{level} `{short}` {{#{name}}}"]
    if callable(value) and not (inspect.isclass(value) and issubclass(value, Exception)):
        parts.append(f"```{{.python .signature}}\n{name}{_signature(value)}\n```")
    return [*parts, markdown(inspect.getdoc(value))]


def _signature(function):
    """Return the parameters without annotations, as the docstring has their types."""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return inspect.Signature(bare)


def markdown(docstring):
    """Turn a numpydoc docstring into Markdown."""
    summary, *sections = SECTION.split(docstring)
    parts = [_blocks(summary)]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        parts += [f"**{title}**", _definitions(body) if title in LISTS else _blocks(body)]
    return "\n\n".join(parts)


def _definitions(body):
    entries = []
    for term, meaning in re.findall(r"^(\S.*)\n?((?:(?: .*)?\n)*)", body + "\n", re.MULTILINE):
        names, _, kind = term.partition(" : ")
        described = textwrap.indent(_blocks(textwrap.dedent(meaning)), "    ").lstrip()
        is_name = re.fullmatch(r"[\w*]+(, [\w*]+)*", names)  # and not a bare type, as in Returns
        heading = f"`{names}` {_prose(kind)}" if kind or is_name else _prose(names)
        entries.append(f"{heading}\n:   {described or '<span></span>'}")
    return "\n\n".join(entries)


def _blocks(text):
    blocks = []
    for block in text.strip("\n").split("\n\n"):
        if block.startswith(">>>"):
            blocks.append(f"```pycon\n{block}\n```")
        elif block.startswith("    "):
            blocks.append(f"```text\n{textwrap.dedent(block)}\n```")
        else:
            blocks.append(_prose(block).replace("::", ":"))
    return "\n\n".join(blocks)


def _prose(text):
    """Escape what Markdown would take for markup, except within code."""
    pieces = re.split(r"(``.*?``|`.*?`)", text, flags=re.DOTALL)
    pieces[::2] = [re.sub(r"([*\[\]])", r"\\\1", each).replace("<", "&lt;") for each in pieces[::2]]
    return "".join(pieces)
