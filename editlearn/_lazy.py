"""Public names that load on first use: numba and scikit-learn take a second or more to import."""

import ast
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path


def attach(package: str) -> tuple[Callable[[str], object], Callable[[], list[str]], list[str]]:
    """Return a package's `__getattr__`, `__dir__` and `__all__`, from the imports of its stub."""
    names = vars(sys.modules[package])
    stub = ast.parse(Path(names["__file__"]).with_suffix(".pyi").read_bytes())
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    homes = {alias.name: node.module for node in imports for alias in node.names}

    def load(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f".{homes[name] or name}", package)
        names[name] = getattr(module, name) if homes[name] else module
        return names[name]

    # Subpackages stay out of `__all__`, as `io` would hide that of Python.
    return load, lambda: sorted({*names, *homes}), sorted(name for name in homes if homes[name])
