import csv
import io
from pathlib import Path


def write(name, header, rows):
    lines = ["\t".join(map(str, row)) for row in [header.split(), *rows]]
    Path(name).write_text("\n".join(lines), encoding="utf-8")


def table(outcome):
    """Return the rows of a command that succeeded in silence, as dicts."""
    status, out, err = outcome
    assert (status, err) == (0, "")
    return list(csv.DictReader(io.StringIO(out), dialect="excel-tab"))


def column(outcome, name):
    return [row[name] for row in table(outcome)]
