"""Scripts of real documents: their length and speed beside xmldiff, and growth with size.

Run ``python benchmarks/documents.py [large] [commits] [releases] [tables] [order]`` with the
`bench` extra. `large` needs Debian's shared-mime-info, and `releases` has pip download two releases
each of pymavlink and botocore. `commits` and `tables` need their data under EDITLEARN_DATA.
"""

import copy
import csv
import gzip
import json
import resource
import sys
from functools import partial
from pathlib import Path

import apted
import common
import numpy as np
from lxml import etree
from rapidfuzz.distance import Levenshtein
from xmldiff import actions
from xmldiff.diff import Differ

import editlearn as el

MIME = Path("/usr/share/mime/packages/freedesktop.org.xml")
RELEASES = {
    ("pymavlink", "2.4.37", "2.4.41"): [
        f"pymavlink/dialects/v20/{name}.xml" for name in ("ardupilotmega", "common")
    ],
    ("botocore", "1.34.0", "1.34.100"): [
        f"botocore/data/{name}/service-2.json.gz"
        for name in ("sqs/2012-11-05", "kms/2014-11-01", "lambda/2015-03-31")
    ],
}


def parsed(data):
    """Parse XML without what we do not compare: comments and layout."""
    root = etree.fromstring(data, etree.XMLParser(remove_comments=True))
    for element in root.iter():
        element.text, element.tail = (
            " ".join((text or "").split()) or None for text in (element.text, element.tail)
        )
    return root


def as_elements(tree):
    """Give xmldiff any tree, with each node as an element that holds its label."""
    elements = []
    for label, parent in zip(tree.labels, tree.parents, strict=True):
        elements.append(etree.SubElement(elements[parent], "n") if elements else etree.Element("n"))
        elements[-1].text = ascii(label)
    return elements[0]


def by_xmldiff(old, new, *, is_native):
    """Return the length of its script in our units: one for each node that an action touches."""
    differ, total = Differ(), 0
    for action in differ.diff(old, new):
        total += 1
        if is_native and isinstance(action, actions.DeleteNode):
            [node] = differ.left.getroottree().xpath(action.node)
            total += len(node.attrib) + bool(node.text) + bool(node.tail)
        elif not is_native and isinstance(action, actions.InsertNode):
            total -= 1  # its label follows as an action of its own
    return total


def compare(name, pairs, elements=None):
    """Print a row for some pairs of trees."""
    ours, scripts = common.best_time(lambda: [el.diff(a, b) for a, b in pairs], 1)
    assert all(script.apply(a) == b for script, (a, b) in zip(scripts, pairs, strict=True))
    given = elements or [[*map(as_elements, pair)] for pair in pairs]
    theirs, lengths = common.timed(
        lambda: [by_xmldiff(*pair, is_native=bool(elements)) for pair in given]
    )
    counts = np.median([len(a) for a, _ in pairs]), sum(s.cost for s in scripts), sum(lengths)
    figures = map(common.figure, (ours, theirs, theirs / ours))
    common.print_row(name, *(f"{count:,.0f}" for count in counts), *figures)


def print_header():
    common.print_header("documents", "nodes", "edits", "xmldiff's", "s", "xmldiff, s", "ratio")


def commits():
    if path := common.find_data("ast_commits.pairs.tsv"):
        print_header()
        pairs = [[*map(el.Tree.from_brackets, pair)] for pair in el.read_dataset(path).pairs[::4]]
        compare(f"{len(pairs)} of `ast_commits`", pairs)


def releases():
    print_header()
    for (package, *versions), names in RELEASES.items():
        wheels = [common.wheel(f"{package}=={version}") for version in versions]
        for name in names:
            both = [wheel.read(name) for wheel in wheels]
            if name.endswith(".xml"):
                title, elements = f"{package}, {Path(name).name}", [[*map(parsed, both)]]
                compare(title, [[*map(el.Tree.from_xml, both)]], elements)
            else:
                trees = [el.Tree.from_json(json.loads(gzip.decompress(data))) for data in both]
                compare(f"{package}, {name.split('/')[2]} (JSON)", [trees])


def large():
    """Rename, delete and insert one node each, far apart."""
    whole, read = etree.parse(MIME).getroot(), partial(el.Tree.from_xml, faithful=True)
    common.print_header(
        "MB", "nodes", "reading, s", "default, s", "exact, s", "Selkow, s", "peak, GB"
    )
    for times in 0.1, 1, 10:
        old = copy.deepcopy(whole)
        del old[int(len(old) * times) :]
        for k in range(1, int(times)):
            for record in map(copy.deepcopy, whole.iterchildren("*")):
                record.set("type", f"{record.get('type')}-{k}")
                old.append(record)
        new = copy.deepcopy(old)
        globs = new.findall(".//{*}glob")
        new.find(".//{*}comment").text = "another word"
        del globs[len(globs) // 2].attrib["pattern"]
        globs[-1].set("added", "yes")
        sources = [*map(etree.tostring, (old, new))]
        taken, trees = [], []
        for options in None, {}, {"exact": True}, {"method": "selkow"}:
            if options is None:
                seconds, trees = common.best_time(lambda s=sources: [*map(read, s)])
            else:
                seconds, script = common.best_time(lambda t=trees, o=options: el.diff(*t, **o))
                assert [edit.kind for edit in script.edits] == ["substitute", "delete", "insert"]
            taken.append(seconds)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        size = common.figure(len(sources[0]) / 1e6)
        common.print_row(size, f"{len(trees[0]):,}", *map(common.figure, (*taken, peak)))


class _TableCosts(apted.Config):
    """TEDS for apted, over nodes of (tag and spans, content, children)."""

    def children(self, node):
        return node[2]

    def rename(self, a, b):
        return 1 if a[0] != b[0] else Levenshtein.normalized_distance(a[1], b[1])


def teds_by_apted(predicted, true):
    def node(element):
        if element.tag != "td":
            return [element.tag, [], [*map(node, element)]]
        content = []
        for event, inner in etree.iterwalk(element, ("start", "end")):
            tag, text = (
                (inner.tag, inner.text) if event == "start" else (f"/{inner.tag}", inner.tail)
            )
            content += [f"<{tag}>", *((text or "") if tag != "/td" else "")]
        return [[int(element.get(span, 1)) for span in ("colspan", "rowspan")], content[1:-1], []]

    tables = [etree.HTML(page).find("body/table") for page in (predicted, true)]
    distance = apted.APTED(*map(node, tables), _TableCosts()).compute_edit_distance()
    return 1 - distance / max(len(table.findall(".//*")) for table in tables)


def tables():
    if path := common.find_data("teds_pubtabnet.pairs.tsv"):
        lines = path.read_text("utf-8").splitlines()[1:]
        rows = [*csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)]
        common.print_header("TEDS", "ours, s", "by apted, s", "ratio")
        times = []
        for teds in el.teds, teds_by_apted:
            seconds, scores = common.best_time(lambda teds=teds: [teds(*row[:2]) for row in rows])
            np.testing.assert_allclose(scores, [float(row[2]) for row in rows], atol=1e-6)
            times.append(seconds)
        common.print_row(f"{len(rows)} tables", *map(common.figure, (*times, times[1] / times[0])))


def order():
    """Classify glycans as they are written, and with the children of each node in any order."""
    rng, data = (
        np.random.default_rng(0),
        el.read_dataset(common.find_data("glycans_kingdom.trees.tsv")),
    )

    def shuffled(tree):
        children = tree.children
        return el.Tree(tree.label, [shuffled(children[k]) for k in rng.permutation(len(children))])

    y, train = np.array(data.labels), np.arange(len(data)) % 2 == 0
    common.print_header("glycans", "method", "unit", "GESL", "EditClassifier", text_columns=2)
    for name, X in ("as written", data.items), ("shuffled", [*map(shuffled, data.items)]):
        known, new = ([X[k] for k in np.flatnonzero(rows)] for rows in (train, ~train))
        for method in "general", "unordered":
            metrics = el.EditDistance(method=method), el.GESL(method=method)
            models = *map(el.NeighborsClassifier, metrics), el.EditClassifier(method=method)
            scores = (model.fit(known, y[train]).score(new, y[~train]) for model in models)
            common.print_row(name, method, *(f"{100 * score:.1f}" for score in scores))


if __name__ == "__main__":
    common.use_one_core()
    print(common.machine())
    for part in large, commits, releases, tables, order:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
