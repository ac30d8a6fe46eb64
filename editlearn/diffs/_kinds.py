"""What kind of node a label stands for, and what the name of a field says of it."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping
from functools import lru_cache

from ..trees.formats._faithful import BINDING, DOCUMENT
from ..trees.formats._xml import ATTRIBUTE, TEXT

# The kind of an attribute is "@" and its name, and that of an instruction "?" and its target.
ELEMENT, CHARACTERS, COMMENT, DOCTYPE = "element", "text", "comment", "DOCTYPE"
MEMBER, SCALAR = "member", "scalar"  # of JSON, whose containers are kinds of their own

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_IDENTIFIERS = [  # the surest first, each as the words of a name
    r"(id|uuid|guid|uid|identifier|sku|isbn|doi)",
    r"(key|name|code|slug|user ?name|login)",
    r".+ (id|uuid|guid|key|name|code|number|no)",
    r"(email|include|href|url|uri|path|filename)",
]
_SECRET = re.compile(
    r"pass ?(w|phrase|code)|pass\b|pwd|secrets?\b|token|credential|authori[sz]ation|signature"
    r"|connection ?string|session|\w ?key\b"
    r"|\b(pw|psk|pin|otp|auth|jwt|dsn|salt|cookies?|bearer|cv[cv]|ssn)\b"
)
_VALUES = {"", "value", "val", "v", "default", "default value", "data", "content", "text", "string"}
_LOGIN = re.compile(r"://[^/@\s]*:[^/@\s]*@|(?i:password|pwd)=")


@lru_cache(2**16)
def kind_of(label: Hashable) -> str:
    """Return the kind of a leaf of XML or HTML. In any other tree, all nodes are elements."""
    if not isinstance(label, str) or not label.startswith(('"', "@", "<", "#")):
        return ELEMENT
    if attribute := ATTRIBUTE.fullmatch(label):
        return f"@{attribute[1]}"
    if TEXT.fullmatch(label.partition(BINDING)[0]):
        return CHARACTERS
    if label.startswith("<?"):
        return label[1:].partition(" ")[0]
    if label.startswith(("<!--", "<!DOCTYPE")):
        return COMMENT if label[2] == "-" else DOCTYPE
    return DOCUMENT if label == DOCUMENT else ELEMENT


def local_name(name: str) -> str:
    """Return the name of an element or an attribute, without its namespace."""
    return name.removeprefix("@").rpartition("}")[2]


def words_of(name: str) -> str:
    """Spell a name as words in lower case, however it joins them."""
    return " ".join(_WORDS.findall(local_name(name))).lower()


@lru_cache(4096)
def key_rank(name: str) -> int | None:
    """Return how surely a name says that its field identifies a record; 0 is the surest."""
    words = words_of(name)
    return next((k for k, form in enumerate(_IDENTIFIERS) if re.fullmatch(form, words)), None)


@lru_cache(4096)
def is_secret(name: str) -> bool:
    """Tell whether a name says that its field is a secret."""
    return bool(_SECRET.search(words_of(name)))


def secret_fields(fields: Mapping[str, str | None], *, is_within: bool = False) -> set[str]:
    """Return the fields of a record that are secret; one that is not a single value has None.

    They are those whose names say so, and addresses with a password in them. If the record is
    called a secret, as ``name="password" value="..."`` is, so is its value. If it `is_within` a
    secret, so is all but its id or name.
    """
    if is_within:
        return {name for name in fields if words_of(name) not in ("id", "name")}
    secrets = {k for k, value in fields.items() if is_secret(k) or _LOGIN.search(value or "")}
    values = {name for name in fields if words_of(name) in _VALUES}
    others = (value for name, value in fields.items() if value and name not in values)
    return secrets | values if any(len(v) < 80 and is_secret(v) for v in others) else secrets
