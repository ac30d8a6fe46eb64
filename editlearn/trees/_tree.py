"""Ordered, labelled trees."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import InputError, InputTypeError, brief
from ..core._items import check_label
from ..runtime._arrays import Array
from ..runtime._files import read_bytes
from ._flat import Flat, ParseError, grow
from ._layout import find_parents
from .formats._ast import flatten_ast
from .formats._brackets import read_brackets, write_brackets
from .formats._faithful import read_whole_html, read_whole_xml
from .formats._html import read_html
from .formats._json import build_json, flatten_json
from .formats._newick import read_newick
from .formats._xml import flatten_element, read_xml
from .formats._xml_writer import write_xml


class Tree:
    """An immutable, ordered tree with a label on each node.

    Nodes are numbered in preorder (document order) from the root at 0, and stored as flat arrays,
    so a tree may be of any depth. Trees compare equal, hash and pickle by value.

    Parameters
    ----------
    label : hashable
        The root's label; not None or NaN.
    children : iterable of Tree, default=()

    Examples
    --------
    >>> tree = Tree("f", [Tree("g", [Tree("a")]), Tree("b")])
    >>> tree, len(tree)
    (Tree.from_brackets('{f{g{a}}{b}}'), 4)
    >>> tree.labels, tree.parents
    (('f', 'g', 'a', 'b'), (-1, 0, 1, 0))
    """

    __slots__ = ("_hash", "_labels", "_lines", "_sizes")
    _labels: tuple[Hashable, ...]
    _sizes: Array
    _lines: Array | None  # where each node stood in its source; no part of the value
    _hash: int | None

    def __init__(self, label: Hashable, children: Iterable[Tree] = ()) -> None:
        if not isinstance(children, Iterable):
            raise InputTypeError(f"children must be a list of trees, not {brief(children)}.")
        labels, sizes = [check_label(label, "A node")], []
        for index, child in enumerate(children):
            if not isinstance(child, Tree):
                raise InputTypeError(
                    f"children[{index}] is {brief(child)}, not a Tree. A leaf is Tree(label)."
                )
            labels += child._labels
            sizes.append(child._sizes)
        self._set(labels, np.concatenate([[len(labels)], *sizes]), None)

    def _set(self, labels: Iterable[Hashable], sizes: Any, lines: Any) -> None:
        self._labels, self._sizes, self._hash = tuple(labels), np.array(sizes, np.int32), None
        self._lines = None if lines is None else np.array(lines, np.int32)

    @classmethod
    def _of(cls, labels: Iterable[Hashable], sizes: Any, lines: Any = None) -> Tree:
        tree = cls.__new__(cls)
        tree._set(labels, sizes, lines)
        return tree

    @classmethod
    def _from_flat(cls, flat: Flat) -> Tree:
        return cls._of(flat.labels, flat.sizes, flat.lines if flat.lines[0] else None)

    @classmethod
    def from_brackets(cls, text: str) -> Tree:
        r"""Read bracket notation, such as ``{a{b}{c}}``.

        Parameters
        ----------
        text : str
            In a label, ``\`` escapes ``{``, ``}``, a line break and itself. White space after a
            ``}``, and line breaks with their indentation before a brace, are ignored.

        Returns
        -------
        Tree
        """
        return cls._from_flat(read_brackets(_check_text(text)))

    @classmethod
    def from_newick(cls, text: str, *, faithful: bool = False) -> Tree:
        """Read one Newick tree, such as ``(a,b)c;``.

        A node's label is its name exactly as written, also if that is a number such as a support
        value, and ``""`` if it has none. Branch lengths, comments and line breaks are ignored.

        Parameters
        ----------
        text : str
        faithful : bool, default=False
            Keep lengths and comments, as the leaves ``@length=0.1`` and ``@comment=[text]``.

        Returns
        -------
        Tree
        """
        return cls._from_flat(read_newick(_check_text(text), lengths=faithful, comments=faithful))

    @classmethod
    def from_json(cls, value: Any) -> Tree:
        """Make a tree of a JSON value.

        An object is a node ``{}`` with a child ``key:`` for each key, in sorted order, which holds
        the value. An array is a node ``[]``. Anything else is a leaf labelled with its JSON text,
        in which 1.0 is 1.

        Parameters
        ----------
        value : dict, list, str, number, bool or None
            As `json.loads` returns it. Text is not parsed: a `str` is one leaf.

        Returns
        -------
        Tree

        Examples
        --------
        >>> Tree.from_json({"b": [1, "1"], "a": None}).labels
        ('{}', 'a:', 'null', 'b:', '[]', '1', '"1"')
        """
        return cls._from_flat(flatten_json(value))

    @classmethod
    def from_xml(
        cls,
        source: Any,
        *,
        attributes: bool = True,
        text: bool = True,
        huge: bool = False,
        faithful: bool = False,
    ) -> Tree:
        """Read an XML document.

        Elements are labelled ``{namespace URI}local name``, so prefixes never count. Comments and
        processing instructions are ignored. DTDs and entities never reach a file or the network:
        the document's own entities and attribute defaults apply, and if it names an outer DTD,
        the standard entities such as ``&nbsp;``.

        Parameters
        ----------
        source : str, bytes, pathlib.Path or element
            The XML itself, or the path of a file, which may be gzipped, or an element or a
            document that lxml or ElementTree has parsed.
        attributes : bool, default=True
            Make each attribute a leaf ``@name=value``, in sorted order before other children.
        text : bool, default=True
            Make each run of text a leaf ``"text"``. Its white space is trimmed and collapsed,
            unless ``xml:space="preserve"`` holds. Where a word runs on across a tag, as in
            ``a<b>part</b>``, the first leaf is ``"a"+``.
        huge : bool, default=False
            Raise the parser's limits of 256 levels and 10 MB of text to 2,048 levels and 1 GB.
        faithful : bool, default=False
            Make the tree that `diff` compares, from text, bytes or a path. It keeps white space
            other than indentation, comments, instructions, the DOCTYPE, and the namespaces that
            values use. Its root is ``#document``.

        Returns
        -------
        Tree

        Examples
        --------
        >>> Tree.from_xml('<p id="7">Hello <b>you</b></p>').labels
        ('p', '@id=7', '"Hello"', 'b', '"you"')
        """
        if isinstance(source, str | bytes | os.PathLike):
            read = partial(read_whole_xml, comments=True) if faithful else read_xml
            return cls._read(read, source, attributes=attributes, text=text, huge=huge)
        if faithful:
            raise InputTypeError(f"faithful=True takes text, bytes or a Path, not {brief(source)}.")
        root = source.getroot() if hasattr(source, "getroot") else source
        if not hasattr(root, "attrib") or callable(getattr(root, "tag", str)):
            raise InputTypeError(
                f"source must be XML text, bytes, a Path or an element, not {brief(source)}."
            )
        return cls._from_flat(flatten_element(root, attributes=attributes, text=text))

    @classmethod
    def from_html(
        cls,
        source: str | bytes | os.PathLike[str],
        *,
        attributes: bool = True,
        text: bool = True,
        huge: bool = False,
        faithful: bool = False,
    ) -> Tree:
        """Read a page of HTML, or a fragment, with the labels of `from_xml`.

        lxml's parser supplies missing tags, so the root is always ``html``. Names are in lower
        case and have no namespace. White space counts within ``pre`` and ``textarea``.

        Parameters
        ----------
        source : str, bytes or pathlib.Path
            The HTML itself, or the path of a file. Bytes that declare no encoding are read as
            UTF-8 if they can be, and else as Windows-1252.
        attributes, text, huge, faithful : bool
            As for `from_xml`.

        Returns
        -------
        Tree

        Examples
        --------
        >>> Tree.from_html("<P class=x>Hello<br>you").labels
        ('html', 'body', 'p', '@class=x', '"Hello"', 'br', '"you"')
        """
        if not isinstance(source, str | bytes | os.PathLike):
            raise InputTypeError(f"source must be HTML text, bytes or a Path, not {brief(source)}.")
        read = partial(read_whole_html, comments=True) if faithful else read_html
        return cls._read(read, source, attributes=attributes, text=text, huge=huge)

    @classmethod
    def _read(cls, read: Callable[..., Flat], source: Any, **options: bool) -> Tree:
        if isinstance(source, str | bytes):
            return cls._from_flat(read(source, **options))
        try:
            return cls._from_flat(read(read_bytes(Path(source)), **options))
        except ParseError as error:
            raise error.within(source) from None

    @classmethod
    def from_ast(cls, node: ast.AST) -> Tree:
        """Make a tree of Python code.

        A node is labelled with its class. A field that holds nodes is a child ``field:``, and any
        other a leaf ``field=value``. Layout, comments and empty fields do not count.

        Parameters
        ----------
        node : ast.AST
            What `ast.parse` returns, or a part of it.

        Returns
        -------
        Tree

        Examples
        --------
        >>> Tree.from_ast(ast.parse("f(1)").body[0].value).labels
        ('Call', 'func:', 'Name', "id='f'", 'args:', 'Constant', 'value=1')
        """
        if not isinstance(node, ast.AST):
            raise InputTypeError(f"Give what ast.parse returns, not {brief(node)}.")
        return cls._from_flat(flatten_ast(node))

    @classmethod
    def from_networkx(cls, graph: Any, root: Hashable) -> Tree:
        """Make a tree of a networkx graph that is one.

        Parameters
        ----------
        graph : networkx.Graph or networkx.DiGraph
            A node's label is its ``label`` attribute, or else the node itself. Children are in
            the order in which their edges were added, and directed edges point to them.
        root : hashable

        Returns
        -------
        Tree
        """
        if root not in graph:
            raise InputError(f"The root {brief(root)} is not a node of the graph.")
        seen = set()

        def expand(step: tuple[Hashable, Hashable]) -> tuple[Hashable, int, Any]:
            parent, node = step
            if node in seen:
                raise InputError(f"The graph is no tree: two paths lead to node {brief(node)}.")
            seen.add(node)
            label = check_label(graph.nodes[node].get("label", node), f"Node {brief(node)}")
            ends = (end for _, end in graph.edges(node) if graph.is_directed() or end != parent)
            return label, 0, ((node, end) for end in ends)

        flat = grow((None, root), expand)
        if len(seen) < len(graph):
            lost = next(node for node in graph if node not in seen)
            raise InputError(
                f"Node {brief(lost)} cannot be reached from the root {brief(root)}. "
                "Give a connected tree, whose directed edges point away from the root."
            )
        return cls._from_flat(flat)

    def to_brackets(self) -> str:
        """Write bracket notation; labels are written with `str`.

        Returns
        -------
        str
        """
        return write_brackets(self._labels, self._sizes.tolist())

    def to_xml(self) -> str:
        """Write a tree that is labelled as `from_xml` labels it, which reads it back.

        A tree has no comments, prefixes or layout, so those of its source are not restored.

        Returns
        -------
        str

        Examples
        --------
        >>> Tree.from_brackets('{p{@id=7}{"Hello"}{b{"you"}}}').to_xml()
        '<p id="7">Hello <b>you</b></p>'
        """
        return write_xml(self._labels, self._sizes.tolist(), self.parents)

    def to_json(self) -> Any:
        """Return the value that `from_json` would turn into this tree; `json.dumps` writes it.

        Returns
        -------
        dict, list, str, number, bool or None
            A number with more digits than a float holds is a `decimal.Decimal`.

        Examples
        --------
        >>> Tree.from_json({"b": [1.5, "1"], "a": None}).to_json()
        {'a': None, 'b': [1.5, '1']}
        """
        return build_json(self._labels, self._sizes.tolist(), self.parents)

    @property
    def label(self) -> Hashable:
        """The label of the root."""
        return self._labels[0]

    @property
    def children(self) -> tuple[Tree, ...]:
        """The subtrees under the root, from left to right."""
        children, start = [], 1
        while start < len(self):
            span = slice(start, start := start + int(self._sizes[start]))
            children.append(Tree._of(self._labels[span], self._sizes[span]))
        return tuple(children)

    @property
    def labels(self) -> tuple[Hashable, ...]:
        """The label of each node, in preorder."""
        return self._labels

    @property
    def parents(self) -> tuple[int, ...]:
        """The index of each node's parent, in preorder; -1 for the root."""
        return tuple(find_parents(self._sizes).tolist())

    @property
    def sizes(self) -> Array:
        """The number of nodes in the subtree at each node, in preorder; read-only."""
        sizes = self._sizes.view()
        sizes.flags.writeable = False
        return sizes

    @property
    def lines(self) -> tuple[int, ...]:
        """The line on which each node stood in its source, or 0; it is no part of the value."""
        return (0,) * len(self) if self._lines is None else tuple(self._lines.tolist())

    def __len__(self) -> int:
        return len(self._labels)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tree):
            return NotImplemented
        return self._labels == other._labels and np.array_equal(self._sizes, other._sizes)

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash((self._labels, self._sizes.tobytes()))
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree._of, (self._labels, self._sizes, self._lines)  # hashes differ by process

    def __repr__(self) -> str:
        if len(self) > 50 or not all(isinstance(label, str) for label in self._labels):
            return f"<Tree of {len(self):,} nodes under {brief(self.label)}>"
        return f"Tree.from_brackets({self.to_brackets()!r})"


def tree_of(labels: Iterable[Hashable], sizes: Any, lines: Any = None) -> Tree:
    """Make a tree of its labels and the sizes of its subtrees, in preorder, with no check."""
    return Tree._of(labels, sizes, lines)


def _check_text(text: object) -> str:
    if not isinstance(text, str):
        raise InputTypeError(
            f"Give the tree as text, not {brief(text)}; for a file, read it first."
        )
    return text.removeprefix("\ufeff")
