"""The default diff and its patches on real versions of documents.

Run ``python benchmarks/versions.py [layouts] [merges] [pairs]`` with the `test` and `bench` extras,
git, and the folder ``versions`` under EDITLEARN_DATA.
"""

import json
import lzma
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

import common
import jsonpatch
from lxml import etree
from xmldiff.diff import Differ

import editlearn as el
from editlearn.cli._app import main


def editlearn(*arguments):
    """Run the command in this process, and return its status."""
    sys.argv[1:] = map(str, arguments)
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        try:
            main()
        except SystemExit as stop:
            return stop.code


def canonical(data):
    """Return canonical XML with its comments, less indentation and the spelling of prefixes."""
    root = etree.fromstring(data)
    for element in root.xpath("//*[(*|comment()) and not(text()[normalize-space()])]"):
        element.text = None if "\n" in (element.text or "") else element.text
        for child in element:
            child.tail = None if "\n" in (child.tail or "") else child.tail
    return etree.canonicalize(root.getroottree(), with_comments=True, rewrite_prefixes=True)


@contextmanager
def unpacked(name):
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(common.find_data(f"versions/{name}.tar.xz")) as archive:
            archive.extractall(scratch, filter="data")
        yield Path(scratch, name)


def kind(label):
    return label.partition("=")[0] if label[0] == "@" else label[0] == '"'


def by_editlearn(old, new, **options):
    """Return the partner of each element, and how many substitutions cross kinds or names."""
    trees = el.Tree.from_xml(old), el.Tree.from_xml(new)
    ours, theirs = (
        {node: k for k, node in enumerate(n for n, x in enumerate(t.labels) if x[0] not in '@"')}
        for t in trees
    )
    script = el.diff(*trees, **options)
    pairs = {ours.get(step.source_index): theirs.get(step.target_index) for step in script}
    changes = [step for step in script if step.kind == "substitute"]
    return pairs, sum(kind(step.source) != kind(step.target) for step in changes)


def by_xmldiff(old, new):
    differ = Differ()
    matches = differ.match(etree.fromstring(old), etree.fromstring(new))
    ours, theirs = ({e: k for k, e in enumerate(r.iter("*"))} for r in (differ.left, differ.right))
    return {ours[left]: theirs[right] for left, right, _ in matches}, 0


def layouts():
    """Android layouts whose ids are hidden. An element's right partner is the one with its id."""
    with lzma.open(common.find_data("versions/layouts.jsonl.xz")) as file:
        rows = [*map(json.loads, file)]
    common.print_header("layouts", "right partners, %", "substitutions across kinds")
    for name, compare in {
        "`diff`": by_editlearn,
        "`diff --exact`": lambda old, new: by_editlearn(old, new, exact=True),
        "xmldiff": by_xmldiff,
    }.items():
        right = crossings = 0
        for row in rows:
            partners, count = compare(row["old"], row["new"])
            right, crossings = (
                right + sum(partners.get(i) == j for i, j in row["gold"]),
                crossings + count,
            )
        total = sum(len(row["gold"]) for row in rows)
        common.print_row(name, f"{100 * right / total:.1f}", crossings)


def merges():
    """Carry one side's change onto the other side, and compare with what was committed."""
    tallies = {"`diff --patch`, `patch`": Counter(), "`git merge-file`": Counter()}
    with unpacked("merges") as folder:
        patch, out = folder / "patch", folder / "out"
        for base in sorted(folder.glob("*.base.xml")):
            ours, theirs, merged = (
                base.with_name(base.name.replace("base", side))
                for side in ("ours", "theirs", "merged")
            )
            fits = editlearn("diff", base, theirs, "--patch", patch) < 2
            fits = fits and editlearn("patch", ours, patch, "-o", out) == 0
            git = subprocess.run(
                ["git", "merge-file", "-p", ours, base, theirs], capture_output=True
            )
            results = out.read_bytes() if fits else None, None if git.returncode else git.stdout
            for tally, result in zip(tallies.values(), results, strict=True):
                is_right = result and canonical(result) == canonical(merged.read_bytes())
                tally["refused" if result is None else "right" if is_right else "other"] += 1
                tally["bytes"] += result == merged.read_bytes()
    common.print_header("merges", "as committed", "to the byte", "refused", "otherwise")
    for name, tally in tallies.items():
        common.print_row(name, *(tally[key] for key in ("right", "bytes", "refused", "other")))


def pairs():
    """Patch each old version, and compare with the new one."""
    tally = Counter()
    with unpacked("pairs") as folder:
        patch, out = folder / "patch", folder / "out"
        for a in sorted(folder.rglob("*a.*")):
            b = a.with_name(a.name.replace("a.", "b."))
            tally["pairs"] += 1
            if editlearn("diff", a, b, "--patch", patch) > 1 or editlearn(
                "patch", a, patch, "-o", out
            ):
                continue
            read = json.loads if a.suffix == ".json" else canonical
            results = [read(out.read_bytes())]
            if a.suffix == ".json":
                results.append(
                    jsonpatch.apply_patch(read(a.read_bytes()), read(patch.read_bytes()))
                )
            tally["right"] += all(result == read(b.read_bytes()) for result in results)
            tally["bytes"] += out.read_bytes() == b.read_bytes()
    common.print_header("pairs", "come back as B", "to the byte", text_columns=0)
    common.print_row(*(tally[key] for key in ("pairs", "right", "bytes")))


if __name__ == "__main__":
    wanted = sys.argv[1:]
    for part in layouts, merges, pairs:
        if part.__name__ in (wanted or [part.__name__]):
            part()
