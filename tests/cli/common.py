import csv
import io
from pathlib import Path


def write(name, header, rows):
    lines = ["\t".join(map(str, row)) for row in [header.split(), *rows]]
    Path(name).write_text("\n".join(lines), encoding="utf-8")


def complaints(err):
    """Return the lines of standard error, but for those that say what was read or linked."""
    return [line for line in err.splitlines() if not line.startswith(("Read ", "Linked "))]


def table(outcome):
    """Return the rows of a command that succeeded with no warning, as dicts."""
    status, out, err = outcome
    assert (status, complaints(err)) == (0, [])
    return list(csv.DictReader(io.StringIO(out), dialect="excel-tab"))


def column(outcome, name):
    return [row[name] for row in table(outcome)]
