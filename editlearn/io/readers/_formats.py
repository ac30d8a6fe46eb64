"""The registry of formats, and how a file's name or start shows which it has."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial
from pathlib import PurePath
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from ...trees._flat import ParseError, TooLargeDocument
from ...trees.formats._newick import COMMENT
from ...trees.formats._xml import parse_xml

if TYPE_CHECKING:
    from ._file import InputFile, Row
    from ._schema import Kind


class Format(NamedTuple):
    """A format, how it is recognised, and what reads it."""

    name: str
    reader: str  # "module:function" in this package, which takes an InputFile and gives Rows
    suffixes: str = ""
    start: str | bytes | None = None  # a pattern for its first lines; of bytes, if it is binary
    root: str = ""  # the root element, if it is markup
    kind: Kind | None = None  # of its items, where they do not show it themselves
    is_biological: bool = False  # so that lower case only marks regions
    row_mark: bytes = b""  # stands at most once in a row, so that rows can be counted unparsed

    @property
    def is_text(self) -> bool:
        """Whether it is read as lines; markup declares its own encoding, and so is not."""
        return not (self.root or isinstance(self.start, bytes))

    def read(self, file: InputFile) -> Iterable[Row]:
        """Return the rows of a file of this format."""
        return resolve_name(f"{__package__}.{self.reader}")(file)


_COMMENT = re.compile(rb"(?s)<!--.*?(?:-->|\Z)")
_KEY = r'\{\s*"(?:[^"\\\n]|\\.)*+"\s*:'
_LETTERS = r"(?:[A-Z*.-]{4,}+$|[acgtun]{4,}+$|[A-Za-z]{20})"
_CLUSTAL = (
    r"(?:CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|Kalign)\b(?:.*\b(?:align|format)|.*+\n\s*\n\S++ +\S)"
)
_PHYLIP = r"\d++[ \t]++\d++[ A-Z]*+\n\s*+.*(?:[A-Z?.-]{10}|" + _LETTERS + ")"
_GENBANK = r"(?:.*+\n)*?LOCUS {2}.* (?:bp|aa)\b"
_SWISS = r"ID {3}\S++ ++(?:Reviewed|Unreviewed|STANDARD|PRELIMINARY);"
_FASTQ, _FASTQ_ROW = r"@.*+\n(?:[^+@\n].*+\n|\n)++\+", rb"\n\+[^\n]*+\n.*+\n@"
_FASTA = r"(?:\s++|[;#].*+)*+>|(?:.*+\n){1,20}>.*+\n(?:[A-Za-z]++\s++>|" + _LETTERS + ")"
_TABLE_ROW, _LINE = rb'(?:[^\s,;|"]|"[^"]*+")(?:[^\n"]++|"[^"]*+")*+', rb"\S.*+"
_JSON_LINES = _KEY + r".*\}[ \t]*(?:\n\s*+\{|\s*\Z)"
_NEWICK = rf"(?:{COMMENT}\s*+)*+\d*\((?:[^;]*+;|[^;]{{2000}})"
_IMAGE = rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0"
_IMAGE_SUFFIXES = "png jpg jpeg gif bmp tif tiff webp pbm pgm ppm pnm"

_sequences = partial(Format, is_biological=True)
_SEQ_IO, _FLAT_FILE = "_biopython:read_sequences", "_biopython:read_flat_file"

# The first start that matches wins. Formats of sequences have Biopython's names.
_REGISTRY = [
    _sequences("pir", _SEQ_IO, "pir nbrf", r">(?:[PFD]1|[DR][LC]|N[13]|XX);.*+\n.*+\n[^>*]*+\*"),
    _sequences("clustal", _SEQ_IO, "aln clw", _CLUSTAL),
    _sequences("stockholm", _SEQ_IO, "sto stk sth", r"# STOCKHOLM"),
    _sequences("nexus", "_biopython:read_nexus", "nex nxs nexus", r"(?i:#NEXUS)\s"),
    _sequences("phylip", _SEQ_IO, "phy phylip", _PHYLIP),
    _sequences("msf", _SEQ_IO, "msf", r"(?:.*+\n)*?.*\bMSF: *+\d++ .*\.\.\s*+Name:"),
    _sequences("maf", _SEQ_IO, start=r"(?:track .*+\n)?##maf\s"),
    _sequences("mauve", _SEQ_IO, "xmfa", r"#FormatVersion Mauve"),
    _sequences("emboss", _SEQ_IO, start=r"#{40}\n# Program:"),
    _sequences("genbank", _FLAT_FILE, "gb gbk gbff genbank gp", _GENBANK),
    _sequences("swiss", _FLAT_FILE, start=_SWISS),
    _sequences("embl", _FLAT_FILE, "embl", r"ID {3}.*;.*\b(?:BP|AA)\b"),
    _sequences("ace", _SEQ_IO, start=r"AS \d++ \d++\s++CO "),
    _sequences("phd", _SEQ_IO, start=r"(?:#.*+\s++)*+BEGIN_SEQUENCE "),
    _sequences("pdb-seqres", _SEQ_IO, start=r"HEADER {4}.*+\n[A-Z]{5}"),
    _sequences("cif-seqres", _SEQ_IO, start=r"data_\S++\s++(?:#\s++)?_\w++\."),
    _sequences("fastq", "_sequences:read_fastq", "fq fastq", _FASTQ, row_mark=_FASTQ_ROW),
    _sequences(
        "fasta", "_sequences:read_fasta", "fa fasta faa fna fas ffn frn", _FASTA, row_mark=rb"\n>"
    ),
    _sequences("ig", _SEQ_IO, "ig"),
    _sequences("gfa1", _SEQ_IO, "gfa", r"H\tVN:Z:1"),
    _sequences("tab", _SEQ_IO),
    _sequences("twobit", _SEQ_IO, "2bit", rb"C'A\x1a"),
    _sequences("abi", _SEQ_IO, "ab1", rb"ABIF\0"),
    _sequences("sff", _SEQ_IO, "sff", rb"\.sff\0"),
    _sequences("snapgene", _SEQ_IO, start=rb"\t\0\0\0\x0eSnapGene"),
    _sequences("seqxml", _SEQ_IO, root="seqXML"),
    _sequences("uniprot-xml", _SEQ_IO, root="uniprot"),
    Format("table", "_table:read_table", "csv tsv tab xlsx xlsm", row_mark=_TABLE_ROW),
    Format("lines", "_lists:read_list", row_mark=_LINE),
    Format("jsonl", "_records:read_json_lines", "jsonl ndjson", _JSON_LINES, row_mark=_LINE),
    Format("json", "_records:read_json", "json", r"(?:\[\s*)?" + _KEY),
    Format("brackets", "_trees:read_brackets", "brackets", r"\{"),
    Format("newick", "_trees:read_newick", "nwk newick new dnd nhx", _NEWICK, row_mark=rb";\n"),
    Format("phyloxml", "_biopython:read_phylogenies", "phyloxml", root="phyloxml"),
    Format("nexml", "_biopython:read_phylogenies", "nexml", root="nexml"),
    Format("graphml", "_graphs:read_graphml", "graphml", root="graphml"),
    Format("inkml", "_inkml:read_inkml", "inkml", root="ink", kind="strokes"),
    Format("xml", "_trees:read_markup", "xml", root="*", kind="documents"),
    Format("html", "_trees:read_markup", "html htm xhtml", root="*", kind="documents"),
    Format("image", "_images:read_glyph", _IMAGE_SUFFIXES, _IMAGE, kind="glyphs"),
]
FORMATS = {format.name: format for format in _REGISTRY}
SEQUENCE_FORMATS = frozenset(format.name for format in _REGISTRY if format.is_biological)
_SUFFIXES = {suffix: format.name for format in _REGISTRY for suffix in format.suffixes.split()}
_ROOTS = {format.root.encode(): format.name for format in _REGISTRY if format.root}


def suffix_of(name: str) -> str:
    """Return the suffix of a file, before that of its compression."""
    return PurePath(re.sub(r"\.(gz|bz2|xz)$", "", name.lower())).suffix[1:]


def format_of_name(name: str) -> str | None:
    """Return the format that a file's suffix stands for."""
    return _SUFFIXES.get(suffix_of(name))


def is_markup(head: bytes) -> bool:
    """Tell whether a file starts with a tag, in whatever encoding."""
    return head[:2000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n").startswith(b"<")


def is_html(data: str | bytes, name: str, huge: bool) -> bool:
    """Tell whether a document is HTML, by its suffix or its start, and is not also XML."""
    head = data[:4000].encode("utf-8", "replace") if isinstance(data, str) else data[:4000]
    head = _COMMENT.sub(b"", head.replace(b"\0", b""))
    first = re.search(rb"<(?:!doctype\s+)?([\w:.-]+)", head.lower())
    if (format_of_name(name) or (first and first[1].decode())) != "html":
        return False
    try:
        parse_xml(data, huge)
    except ParseError as error:
        return not isinstance(error, TooLargeDocument)
    return False


def format_of_bytes(head: bytes) -> str | None:
    """Return the format of a file that is binary, or is XML and so declares its own encoding."""
    if is_markup(head):
        start = _COMMENT.sub(b"", head[:4000].replace(b"\0", b""))
        root = re.search(rb"<(?:\w+:)?(\w+)", start)
        found = _ROOTS.get(root[1] if root else b"", "xml")
        return "xml" if found == "inkml" and not re.search(rb"InkML|<trace", start) else found
    return _by_start(head)


def format_of_text(lines: list[str], named: str | None) -> str | None:
    """Return the format that the first lines show, unless the suffix's is as likely."""
    text = "\n".join(lines).lstrip()
    found = _by_start(text)
    if {found, named} == {"json", "jsonl"}:  # one object on one line is either
        return found if text[0] == "[" or (found == "jsonl" and "\n" in text.strip()) else named
    # An .aln file is as often FASTA, and a .nwk file NEXUS; but a table may quote a record.
    is_surer = found in SEQUENCE_FORMATS and (named != "table" or text.startswith(">"))
    return found if is_surer and named != "pir" else named or found


def _by_start(head: Any) -> str | None:
    starts = (format for format in _REGISTRY if type(format.start) is type(head))
    return next((f.name for f in starts if f.start and re.match(f.start, head, re.M)), None)
