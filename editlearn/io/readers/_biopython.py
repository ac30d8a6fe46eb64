"""The formats of sequences, alignments and phylogenies that Biopython parses for us."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, Any

from ..._errors import InputError, parse_errors
from ...runtime._advice import option
from ...trees._flat import Flat, grow
from ...trees._tree import Tree, tree_of
from ...trees.formats._xml import parse_xml
from ._file import InputFile, Row
from ._formats import FORMATS
from ._sequences import sequence_row
from ._text import check_length

_FLAT_FILES = {"genbank": "LOCUS", "embl": "ID", "swiss": "ID"}  # and how a record of each starts
_DOT = "\x01"  # stands for "." while Biopython, which refuses that, reads PHYLIP


class _Text(io.StringIO):
    """A text that fails a parser which waits for more lines, as some would do for ever."""

    _ends = 0

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        if not (line := super().readline(size)):
            self._ends += 1
            if self._ends > 100:
                raise EOFError("the file ends too soon")
        return line


class _Bytes(io.BufferedReader):
    """Bytes that fail a parser which goes round in circles, as a damaged index makes some."""

    def __init__(self, data: bytes, store: Any) -> None:
        store.write(data)
        store.seek(0)
        super().__init__(store)
        self._reads_left = len(data) + 100

    def read(self, size: int | None = -1, /) -> bytes:
        self._reads_left -= 1
        if self._reads_left < 0:
            raise ValueError("its index is damaged")
        return super().read(size)


def read_sequences(file: InputFile) -> list[Row]:
    """Return a row for each sequence of a whole file."""
    from Bio import SeqIO

    format = FORMATS[str(file.format)]
    content = file.text().lstrip() if format.is_text else file.data()
    if format.root:
        parse_xml(content, file.hints.huge)  # for its limits, and errors that name the line
    with _opened(content, format.name) as stream, _errors(file.name, format.name):
        is_phylip = format.name == "phylip"
        try:
            found = _phylip_records(str(content)) if is_phylip else SeqIO.parse(stream, format.name)
            return [_row(record, file, 1) for record in found]
        except MemoryError:  # the file itself is in memory already
            raise ValueError("it states a size that no memory holds") from None


def read_flat_file(file: InputFile) -> Iterator[Row]:
    """Yield a row for each record as it ends. Its title is all that stands above its sequence."""
    from Bio import SeqIO

    name, format = file.name, str(file.format)
    keyword, start, length = _FLAT_FILES[format], 0, 0
    record: list[str] = []
    for number, line in enumerate(file.lines(), 1):
        if line.startswith(f"{keyword} "):
            if record:
                break
            record, start, length = [line], number, 0
        elif record:
            check_length(length := length + len(line), name, start)
            record.append(line)
        elif start and line.strip():  # NCBI's releases have a banner before the first record
            raise InputError(f"{name}, line {number}: a record must start with {keyword}.")
        if record and line.startswith("//"):
            text, where = "\n".join(record) + "\n", f"{name}, line {start}"
            with _errors(where, format):
                found = _genbank(text) if format == "genbank" else SeqIO.read(_Text(text), format)
                row = _row(found, file, start)
            stated = re.search(r"[ ;](\d{1,15}) (?:bp|aa)\b", record[0], re.I)
            if stated and row.item and int(stated[1]) != len(row.item):
                raise InputError(
                    f"{where}: {keyword} states {int(stated[1]):,} letters, but the record has "
                    f"{len(row.item):,}. Get a new copy."
                )
            yield row._replace(title=re.split(r"\n(?:ORIGIN|SQ )", text)[0])
            record = []
    if record:
        raise InputError(
            f"{name}, line {start}: the record does not end in '//'. The file is cut short or "
            "damaged; get a new copy."
        )


def read_nexus(file: InputFile) -> list[Row]:
    """Return the sequences of a NEXUS file; or its trees, if it has none or they are asked for."""
    from Bio.Nexus.Nexus import Nexus

    class Reader(Nexus):
        def _tree(self, command: str) -> None:  # so that labels are those of any Newick tree
            found: Any = re.match(r"(?s)[\s*]*('[^']*'|[^\s=\[]*)(?:\[[^\]]*\]|\s)*=(.*)", command)
            tree, taxa = Tree.from_newick(found[2]), self.translate or {}
            names = {str(key): re.sub("^'|'$", "", taxa[key]).replace("''", "'") for key in taxa}
            nodes = zip(tree.labels, tree.sizes, strict=True)
            labels = [names.get(str(label), label) if size == 1 else label for label, size in nodes]
            self.trees.append(Row(tree_of(labels, tree.sizes), id := found[1].strip("'"), title=id))

    name, text = file.name, file.text()
    with _errors(name, "nexus"):
        nexus = Reader(io.StringIO(text))
    if file.asked == "newick" or not nexus.matrix:
        file.schema.format = "nexus trees"
        return list(nexus.trees)
    if nexus.trees and not file.asked:
        file.schema.note([], f"It has trees too. To read those, add {option('format', 'newick')}.")
    return [
        Row(str(nexus.matrix[id]), id, title=id) for id in nexus.taxlabels if id in nexus.matrix
    ]


def read_phylogenies(file: InputFile) -> list[Row]:
    """Return each tree of a phyloXML or NeXML file, labelled with the names of its clades."""
    from Bio import Phylo

    def expand(clade: Any) -> tuple[str, int, Any]:
        names = (taxon.scientific_name or taxon.code for taxon in clade.taxonomies)
        return clade.name or next(names, None) or "", 0, clade.clades

    name, format, data = file.name, str(file.format), file.data()
    root = parse_xml(data, file.hints.huge)
    with _errors(name, format):
        if format == "nexml":
            trees = [(_nexml_tree(tree, root), tree.get("id")) for tree in root.iter("{*}tree")]
        else:
            trees = [(grow(t.root, expand), t.name) for t in Phylo.parse(io.BytesIO(data), format)]
    if not trees:
        raise InputError(f"{name} has no tree. For its tags, add {option('format', 'xml')}.")
    return [Row(tree_of(flat.labels, flat.sizes), id, title=id) for flat, id in trees]


def _opened(content: str | bytes, format: str) -> IO[Any]:
    if isinstance(content, str):  # Biopython takes a blank line of Mauve's for a sequence
        return _Text(re.sub(r"\n\s*\n", "\n", content) if format == "mauve" else content)
    # Biopython reads 2bit from a true file only.
    return _Bytes(content, TemporaryFile() if format == "twobit" else io.BytesIO())


def _nexml_tree(tree: Any, root: Any) -> Flat:
    """Follow the edges of a tree. Biopython would give children in a new order on each run."""
    taxa = {otu.get("id"): otu.get("label", otu.get("id")) for otu in root.iter("{*}otu")}
    labels = {node.get("id"): taxa.get(node.get("otu"), "") for node in tree.iter("{*}node")}
    children: dict[str, list[str]] = {node: [] for node in labels}
    for edge in tree.iter("{*}edge"):
        children[edge.get("source")].append(edge.get("target"))
    [top] = labels.keys() - {child for nodes in children.values() for child in nodes}
    return grow(top, lambda node: (labels[node], 0, children.pop(node)))


def _genbank(text: str) -> Any:
    """Scan a record. SeqIO would lose its letter case, and refuse many an editor's LOCUS line."""
    from Bio.GenBank.Scanner import GenBankScanner
    from Bio.Seq import Seq
    from Bio.SeqRecord import SeqRecord

    scanner = GenBankScanner()
    scanner.set_handle(_Text("LOCUS       \n" + text.partition("\n")[2]))
    scanner.find_start()
    scanner.parse_header()
    scanner.parse_features(skip=True)
    names = (re.search(rf"^{key} +(\S+)", text, re.M) for key in ("VERSION", "ACCESSION", "LOCUS"))
    id = next((found[1] for found in names if found and found[1] not in (".", "unknown")), "")
    return SeqRecord(Seq(scanner.parse_footer()[1]), id)


def _phylip_records(text: str) -> list[Any]:
    """Read the dialect that gives the stated length, and takes the fewest names for letters."""
    from Bio import SeqIO
    from Bio.Seq import Seq

    readings = []
    for dialect in ("phylip-relaxed", "phylip", "phylip-sequential"):
        with suppress(ValueError, EOFError):
            readings.append(list(SeqIO.parse(_Text(text.replace(".", _DOT)), dialect)))
    if not (fitting := [r for r in readings if len(r[0]) == int(text.split(maxsplit=2)[1])]):
        raise ValueError("the sequences are not as many or as long as the first line states")
    records = min(fitting, key=lambda records: len({s for r in records for s in str(r.seq)}))
    # A dot repeats the letter of the first row, unless that row has dots, which are then gaps.
    first = str(records[0].seq)
    meanings = "." * len(first) if _DOT in first else first
    for record in records:
        record.id = record.description = record.id.replace(_DOT, ".")
        if _DOT in (letters := str(record.seq)):
            pairs = zip(letters, meanings, strict=True)
            record.seq = Seq("".join(meant if own == _DOT else own for own, meant in pairs))
    return records


def _row(record: Any, file: InputFile, line: int) -> Row:
    id, description = (re.sub("^<unknown.*", "", part) for part in (record.id, record.description))
    title = f"{id} {description.removeprefix(id).strip()}".strip()
    sequence = ""
    if record.seq.defined:
        check_length(len(record.seq), file.name, line)  # before a stated length is unpacked
        sequence = str(record.seq)
    return sequence_row(title, sequence, file, line)._replace(id=id)


def _errors(where: str, format: str) -> Any:
    way_out = f"Correct it, or name its format with {option('format')}."
    return parse_errors(f"{where}: not {format} that we can read", way_out)
