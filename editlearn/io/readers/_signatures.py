"""The formats, and how a file's name or start shows which it has."""

from __future__ import annotations

import re
from pathlib import PurePath
from typing import Any

from ...trees._flat import ParseError, TooLargeDocument
from ...trees.formats._xml import parse_xml

_COMMENT = re.compile(rb"(?s)<!--.*?(?:-->|\Z)")
_KEY = r'\{\s*"(?:[^"\\\n]|\\.)*+"\s*:'
_ALIGNERS = "(?:CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|Kalign)"
_LETTERS = r"(?:[A-Z*.-]{4,}+$|[acgtun]{4,}+$|[A-Za-z]{20})"

# Each format has its suffixes, and a pattern for its start: of bytes, unless it is plain text.
# The first match wins. Those of sequences have Biopython's names.
_SEQUENCES: dict[str, tuple[str, Any]] = {
    "pir": ("pir nbrf", r">(?:[PFD]1|[DR][LC]|N[13]|XX);.*+\n.*+\n[^>*]*+\*"),
    "clustal": ("aln clw", _ALIGNERS + r"\b(?:.*\b(?:align|format)|.*+\n\s*\n\S++ +\S)"),
    "stockholm": ("sto stk sth", r"# STOCKHOLM"),
    "nexus": ("nex nxs nexus", r"(?i:#NEXUS)\s"),
    "phylip": ("phy phylip", r"\d++[ \t]++\d++[ A-Z]*+\n\s*+.*(?:[A-Z?.-]{10}|" + _LETTERS + ")"),
    "msf": ("msf", r"(?:.*+\n)*?.*\bMSF: *+\d++ .*\.\.\s*+Name:"),
    "maf": ("", r"(?:track .*+\n)?##maf\s"),
    "mauve": ("xmfa", r"#FormatVersion Mauve"),
    "emboss": ("", r"#{40}\n# Program:"),
    "genbank": ("gb gbk gbff genbank gp", r"(?:.*+\n)*?LOCUS {2}.* (?:bp|aa)\b"),
    "swiss": ("", r"ID {3}\S++ ++(?:Reviewed|Unreviewed|STANDARD|PRELIMINARY);"),
    "embl": ("embl", r"ID {3}.*;.*\b(?:BP|AA)\b"),
    "ace": ("", r"AS \d++ \d++\s++CO "),
    "phd": ("", r"(?:#.*+\s++)*+BEGIN_SEQUENCE "),
    "pdb-seqres": ("", r"HEADER {4}.*+\n[A-Z]{5}"),
    "cif-seqres": ("", r"data_\S++\s++(?:#\s++)?_\w++\."),
    "fastq": ("fq fastq", r"@.*+\n(?:[^+@\n].*+\n|\n)++\+"),
    "fasta": (
        "fa fasta faa fna fas ffn frn",
        r"(?:\s++|[;#].*+)*+>|(?:.*+\n){1,20}>.*+\n(?:[A-Za-z]++\s++>|" + _LETTERS + ")",
    ),
    "ig": ("ig", None),
    "gfa1": ("gfa", r"H\tVN:Z:1"),
    "tab": ("", None),
    "twobit": ("2bit", rb"C'A\x1a"),
    "abi": ("ab1", rb"ABIF\0"),
    "sff": ("sff", rb"\.sff\0"),
    "snapgene": ("", rb"\t\0\0\0\x0eSnapGene"),
    "seqxml": ("", None),
    "uniprot-xml": ("", None),
}
_FORMATS: dict[str, tuple[str, Any]] = {
    **_SEQUENCES,
    "table": ("csv tsv tab xlsx xlsm", None),
    "lines": ("", None),
    "jsonl": ("jsonl ndjson", _KEY + r".*\}[ \t]*(?:\n\s*+\{|\s*\Z)"),
    "json": ("json", r"(?:\[\s*)?" + _KEY),
    "brackets": ("brackets", r"\{"),
    "newick": ("nwk newick new dnd nhx", r"(?:\[[^\]]*+\]\s*+)*+\d*\((?:[^;]*+;|[^;]{2000})"),
    "phyloxml": ("phyloxml", None),
    "nexml": ("nexml", None),
    "graphml": ("graphml", None),
    "inkml": ("inkml", None),
    "xml": ("xml", None),
    "html": ("html htm xhtml", None),
    "image": (
        "png jpg jpeg gif bmp tif tiff webp pbm pgm ppm pnm",
        rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0",
    ),
}
_ROOTS = {b"seqXML": "seqxml", b"uniprot": "uniprot-xml", b"ink": "inkml"} | {
    name.encode(): name for name in ("graphml", "phyloxml", "nexml")
}
_SUFFIXES = {suffix: name for name, (words, _) in _FORMATS.items() for suffix in words.split()}

FORMATS, SEQUENCE_FORMATS = tuple(_FORMATS), frozenset(_SEQUENCES)
XML_FORMATS = frozenset(["xml", "html", *_ROOTS.values()])
BINARY_FORMATS = [name for name, (_, start) in _FORMATS.items() if isinstance(start, bytes)]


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
    return next((name for name in BINARY_FORMATS if re.match(_FORMATS[name][1], head)), None)


def format_of_text(lines: list[str], named: str | None) -> str | None:
    """Return the format that the first lines show, unless the suffix's is as likely."""
    text = "\n".join(lines).lstrip()
    starts = ((name, start) for name, (_, start) in _FORMATS.items() if isinstance(start, str))
    found = next((name for name, start in starts if re.match(start, text, re.M)), None)
    if {found, named} == {"json", "jsonl"}:  # one object on one line is either
        return found if text[0] == "[" or (found == "jsonl" and "\n" in text.strip()) else named
    # An .aln file is as often FASTA, and a .nwk file NEXUS; but a table may quote a record.
    is_surer = found in _SEQUENCES and (named != "table" or text.startswith(">"))
    return found if is_surer and named != "pir" else named or found
