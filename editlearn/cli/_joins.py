"""The options of the commands that join and group items."""

from pathlib import Path
from typing import Annotated

from .._errors import InputError
from ._options import (
    DATA,
    Comparing,
    Encoding,
    Json,
    Reading,
    Running,
    Seed,
    Shortlist,
    argument,
    option,
    output_option,
    reading_option,
)


def link(
    a: Annotated[Path, argument("A", "A table, or a list of names; `-` is standard input.")],
    b: Annotated[Path, argument("B", "The table or list in which to find each row of A.")],
    *,
    pairs: Annotated[
        Path | None,
        option(metavar="FILE", help="Learn from known pairs, given by their ids or their text."),
    ] = None,
    model: Annotated[
        Path | None, option(metavar="FILE", help="Use a model from `fit --method matcher`.")
    ] = None,
    one_to_one: Annotated[bool, option("--one-to-one", help="Use no row of B twice.")] = False,
    min_probability: Annotated[
        float,
        option(metavar="P", min=0, max=1, help="Below this, give no partner; 0.5 by default."),
    ] = 0.5,
    explain: Annotated[
        bool, output_option("--explain", help="Add how each field compares, and what it costs.")
    ] = False,
    seed: Seed = 0,
    json: Json = False,
    column: Annotated[
        list[str] | None,
        reading_option(
            metavar="ROLE=HEADER",
            help="An item in both tables, a source in A, its target in B, or the id; repeat it.",
        ),
    ] = None,
    format: Annotated[
        str | None, reading_option(metavar="NAME", help="Such as table or lines.")
    ] = None,
    encoding: Encoding = None,
    sheet: Annotated[
        str | None, reading_option(metavar="NAME", help="The sheet of a workbook.")
    ] = None,
    running: Running,
) -> None:
    """Join each row of A to the row of B that most likely stands for the same thing.

    ```
    editlearn link customers.csv register.xlsx > joined.tsv
    editlearn link people.csv staff.csv --column item=name --column item=address --one-to-one
    editlearn link a.csv b.csv --column source=title --column target=name --pairs known.csv
    ```

    It needs no labels, and by default compares the columns that both tables have.
    """
    if model and pairs:
        raise InputError("A model has learned from its own pairs. Give --model or --pairs.")
    from . import _link, _work

    _work.check_paths([a, b, pairs, model], None)
    reading = Reading(column=column, format=format, encoding=encoding, sheet=sheet).keywords()
    with _work.working(running):
        matcher = _link.open_matcher(model)
        fields = getattr(matcher, "field_names_", None)
        tables, (left, right) = _link.read_tables([a, b], reading, fields)
        if pairs:
            _link.teach(matcher.set_params(random_state=seed), left, right, pairs, encoding)
        links = _link.join(matcher, left, right, one_to_one, min_probability)
        why = _link.reasons(matcher, left, right, links) if explain else None
        _link.write(tables[0], tables[1], links, why, json)


def cluster(
    data: Annotated[Path, argument("DATA", f"The items to group. {DATA}")],
    *,
    k: Annotated[
        int | None, option("-k", "--clusters", metavar="N", min=1, help="Find so many medoids.")
    ] = None,
    max_distance: Annotated[
        float | None, option(metavar="D", min=0, help="Keep each item this near its centroid.")
    ] = None,
    identity: Annotated[
        float | None,
        option(metavar="SHARE", help="Keep each item this like its centroid, such as 0.97."),
    ] = None,
    consensus: Annotated[
        Path | None, output_option(metavar="FILE", help="Also write a consensus of each cluster.")
    ] = None,
    shortlist: Shortlist = None,
    seed: Seed = 0,
    json: Json = False,
    comparing: Comparing,
    running: Running,
) -> None:
    """Group items around medoids or centroids, or find duplicates.

    ```
    editlearn cluster reads.fasta --identity 0.99 --consensus otus.fasta > otus.tsv
    editlearn cluster glyphs/ -k 10 --model glyphs.model
    editlearn cluster people.csv --column item=name --column item=address
    ```

    Without `-k`, `--max-distance` or `--identity`, DNA is grouped at 97% identity, and other text
    or records by whether they stand for the same thing.
    """
    from . import _cluster, _work

    _work.check_paths([data, comparing.model, comparing.pricing.costs], consensus)
    goal = {"n_clusters": k, "distance_threshold": max_distance, "min_identity": identity}
    with _work.working(running):
        _cluster.run(data, comparing, goal, shortlist, seed, json, consensus)
