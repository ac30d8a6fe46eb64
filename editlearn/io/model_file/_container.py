"""Model files: a zip archive of JSON and arrays, as docs/model-format.md specifies."""

from __future__ import annotations

import hashlib
import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import sklearn
from numpy.lib import format as npy
from sklearn.base import BaseEstimator

from ..._errors import InputError, InputTypeError, TooLargeError, brief
from ...core._costs import EditCosts
from ...core._reading import ModelReading, keep_reading, reading_of
from ...core._state import require
from ...runtime._arrays import Array
from ...runtime._files import File, join, name_of, read_chunks, write_atomically
from ...runtime._limits import memory_limit
from ..readers._hints import FORMER_DEFAULTS
from ._classes import ARRAY_KINDS, PACKAGE
from ._decoder import Decoder
from ._encoder import Encoder
from ._migrations import VERSION
from ._scaler import guard_columns

FORMAT = "editlearn-model"
MAX_MODEL_BYTES = 2**31
MAX_MODEL_VALUES = 50_000_000  # in the JSON, where three bytes can take sixty once parsed

_RELEASE = import_module(PACKAGE).__version__
_MANIFEST, _SUMS = "model.json", "SHA256SUMS"
_CONTAINERS = {"sklearn.FeatureUnion", "sklearn.FrozenEstimator", "sklearn.Pipeline"}


class ModelFile(NamedTuple):
    """A model, the options with which its data was read, and what wrote it."""

    model: Any
    reading: dict[str, Any]
    format_version: int
    editlearn_version: str


def save(
    model: Any, path: str | os.PathLike[str], *, reading: Mapping[str, Any] | None = None
) -> None:
    """Write a model to one file of JSON and arrays.

    The file replaces an older one only once it is complete. It includes whatever training items
    the model needs in order to predict.

    Parameters
    ----------
    model : estimator or EditCosts
        Any estimator of editlearn, fitted or not. It may be inside scikit-learn's pipelines,
        `ColumnTransformer`, `FrozenEstimator`, `CalibratedClassifierCV` or grid searches, beside
        its scalers, PCA, linear models, `SVC` or `KNeighborsClassifier`.
        Anything else, such as a kernel given as a function, is refused by name.
    path : path-like
    reading : mapping, optional
        The `Dataset.reading` of the training data, so that new files are read alike. By default,
        that of the file which the model was loaded from, or whose `Dataset.items` it was fitted on.

    Examples
    --------
    >>> import tempfile
    >>> from editlearn import NeighborsClassifier
    >>> model = NeighborsClassifier().fit(["rouge", "red"], ["fr", "en"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(model, f"{folder}/colours.model")
    ...     load(f"{folder}/colours.model").predict(["reds"]).tolist()
    ['en']
    """
    if not isinstance(model, BaseEstimator | EditCosts):
        raise InputTypeError(
            f"save(model, path) takes an estimator or an EditCosts first, not {brief(model)}."
        )
    encoder = Encoder()
    try:
        content = encoder.encode(model, "model")
    except RecursionError:
        raise InputError("Cannot save a model that contains itself.") from None
    has_steps = any(name.startswith("sklearn.") for name in encoder.classes - _CONTAINERS)
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "editlearn": _RELEASE,
        "scikit-learn": sklearn.__version__ if has_steps else None,
        "reading": dict(reading_of(model).hints if reading is None else reading),
        "model": content,
    }
    try:
        text = json.dumps(manifest, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise InputError(f"reading must hold only what JSON can: {error}.") from None
    members = {_MANIFEST: text.encode("utf-8", "surrogatepass")}
    members |= {_member(k): _array_bytes(array) for k, array in enumerate(encoder.arrays)}
    members[_SUMS] = _checksums(members)
    _check_size(sum(map(len, members.values())), "The model")
    _check_values(members[_MANIFEST], "The model")
    with write_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            entry = zipfile.ZipInfo(name)  # with no date, so that equal models are equal files
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)


def load(path: File) -> Any:
    """Read a model that `save` wrote, in this release or an earlier one.

    No code is run from the file: it can only name classes from a fixed list. To read new data as
    its training file was read, use ``read_dataset(path, like=model)``.

    Parameters
    ----------
    path : path-like or binary file

    Returns
    -------
    estimator or EditCosts

    Raises
    ------
    InputError
        If the file is no model, is damaged, or is in the format of a later release.
    """
    return read_model(path).model


def read_model(path: File) -> ModelFile:
    """Read a model, with all that is stored beside it."""
    name = name_of(path)
    members = _unpack(path, name)
    _check_values(members[_MANIFEST], name)
    with _damage(name):
        manifest = json.loads(members[_MANIFEST])
        require(manifest["format"] == FORMAT, f"its format is {brief(manifest['format'])}")
        version, release = manifest["version"], str(manifest["editlearn"])
        require(type(version) is int and version > 0, f"its version is {brief(version)}")
    if version > VERSION:
        raise InputError(
            f"{name} is in version {version} of the model format, which is newer than editlearn "
            f"{_RELEASE} can read. Upgrade to editlearn {brief(release, 20)} or later."
        )
    with _damage(name, release):
        require(members.pop(_SUMS, None) == _checksums(members), "its checksums do not match")
        # Each array is used once, so the model cannot be much larger than its file.
        decoder = Decoder(version, lambda k: _array(members.pop(_member(k))))
        model = decoder.decode(manifest["model"])
        require(isinstance(model, BaseEstimator | EditCosts), "it holds no model")
        require(isinstance(manifest["reading"], dict), "its reading options are no mapping")
        defaults = FORMER_DEFAULTS if version < 3 else {}
        keep_reading(model, ModelReading(manifest["reading"], defaults))
        guard_columns(model)
    return ModelFile(model, manifest["reading"], version, release)


def _unpack(path: File, name: str) -> dict[str, bytes]:
    def chunks() -> Iterator[bytes]:
        total = 0
        for chunk in read_chunks(path):
            if not total and not chunk.startswith(b"PK"):
                break
            _check_size(total := total + len(chunk), name)
            yield chunk

    no_model = InputError(f"{name} is not an editlearn model. Make one with `fit` or `save`.")
    if not (data := join(chunks())):
        raise no_model
    with _damage(name), zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = archive.infolist() if _MANIFEST in archive.namelist() else []
        _check_size(sum(entry.file_size for entry in entries), name)
        members = {e.filename: _inflate(archive, e) for e in entries if not e.is_dir()}
    if not members:
        raise no_model
    return members


def _inflate(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    plain = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    require(plain, "it is compressed in an unknown way")
    with archive.open(entry) as file:  # in pieces, as the size that an entry states may be false
        return join(iter(lambda: file.read(2**20), b""))


@contextmanager
def _damage(name: str, release: str = _RELEASE) -> Iterator[None]:
    """Report as damage whatever goes wrong: no list could hold all that bad values can raise."""
    try:
        yield
    except TooLargeError:
        raise
    except Exception as error:
        if isinstance(error, InputError):
            cause = str(error).rstrip(".")
        elif isinstance(error, zipfile.BadZipFile | zlib.error | EOFError):
            cause = "it is truncated or corrupt"
        else:
            cause = f"its content is malformed ({brief(error, 100)})"
        advice = "Get a new copy, or fit the model again."
        if release != _RELEASE:
            advice += f" It was written by editlearn {brief(release, 20)}; if newer, upgrade."
        raise InputError(f"{name} is damaged: {cause}. {advice}") from None


def _member(number: int) -> str:
    return f"arrays/{number:d}.npy"


def _checksums(members: dict[str, bytes]) -> bytes:
    lines = (f"{hashlib.sha256(members[name]).hexdigest()}  {name}\n" for name in sorted(members))
    return "".join(lines).encode()


def _array_bytes(array: Array) -> bytes:
    file = io.BytesIO()
    npy.write_array(file, array, version=(1, 0), allow_pickle=False)
    return file.getvalue()


def _array(data: bytes) -> Array:
    """Read an array. `numpy.load` would allocate whatever size its header claims."""
    file = io.BytesIO(data)
    require(npy.read_magic(file) == (1, 0), "an array is in an unknown format")
    shape, is_fortran, dtype = npy.read_array_header_1_0(file)
    require(dtype.kind in ARRAY_KINDS, "an array holds neither numbers nor text")
    values = np.frombuffer(data, dtype, offset=file.tell())
    require(len(values) == math.prod(shape), "an array does not fit its shape")
    return values.astype(dtype.newbyteorder("=")).reshape(shape, order="F" if is_fortran else "C")


def _check_size(size: int, name: str) -> None:
    if size > (limit := min(MAX_MODEL_BYTES, memory_limit() // 2)):
        raise TooLargeError(
            f"{name} holds over {limit >> 20:,} MiB, the limit of a model file. "
            "Fit on fewer items or landmarks."
        )


def _check_values(manifest: bytes, name: str) -> None:
    if sum(map(manifest.count, b",[{")) > MAX_MODEL_VALUES:
        raise TooLargeError(
            f"{name} holds over {MAX_MODEL_VALUES:,} items, tokens and nodes, the limit of a "
            "model file. Fit on fewer items or landmarks."
        )
