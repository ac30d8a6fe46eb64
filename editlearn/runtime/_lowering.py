"""Shorter LLVM code than numba's for the commonest statements of kernels."""

from __future__ import annotations

from functools import cache
from typing import Any

from numba import types
from numba.core import cgutils, ir, lowering
from numba.np.arrayobj import load_item, store_item

_VIEWING = {
    "getitem",
    "static_getitem",
    "build_tuple",
    "exhaust_iter",
    "getiter",
    "iternext",
    "pair_first",
}
_VIEWED = types.Array, types.BaseTuple, types.ArrayIterator, types.Pair


class Lower(lowering.Lower):
    """Counts no references to arguments or to views of them, and reaches elements directly."""

    def pre_lower(self) -> None:
        super().pre_lower()
        context = self.context  # this function's own
        context.get_abi_sizeof = cache(context.get_abi_sizeof)
        self._counts, _ = context.enable_nrt, context.nrt  # which is made from the flag, once
        models, kinds = context.data_model_manager, self.fndesc.typemap
        counted = {name for name, kind in kinds.items() if models[kind].contains_nrt_meminfo()}
        self._borrowed = self._find_borrowed(counted)
        self._owners = counted - self._borrowed

    def lower_inst(self, statement: Any) -> None:
        if isinstance(statement, ir.Del) and statement.value not in self._owners:
            return
        borrows = isinstance(statement, ir.Assign) and statement.target.name in self._borrowed
        self.context.enable_nrt = self._counts and not borrows
        super().lower_inst(statement)

    def lower_getitem(self, result: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if (place := self._element(array, index)) is None:
            return super().lower_getitem(result, expr, array, index, signature)
        kind = self.typeof(array.name)
        value = load_item(self.context, self.builder, kind, place)
        return self.context.cast(self.builder, value, kind.dtype, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> None:
        if (place := self._element(array, index)) is None:
            return super().lower_setitem(array, index, value, signature)
        kind = self.typeof(array.name)
        store_item(self.context, self.builder, kind, self._cast_var(value, kind.dtype), place)

    def _element(self, array: Any, index: Any) -> Any:
        """Point at ``array[index]``, if that is a single element of an array."""
        kind, index_kind, builder = self.typeof(array.name), self.typeof(index.name), self.builder
        is_tuple = isinstance(index_kind, types.BaseTuple)
        kinds = list(index_kind) if is_tuple else [index_kind]
        is_element = isinstance(kind, types.Array) and kind.ndim == len(kinds)
        if not (is_element and all(isinstance(k, types.Integer) for k in kinds)):
            return None
        indices = self.loadvar(index.name)
        indices = cgutils.unpack_tuple(builder, indices, len(kinds)) if is_tuple else [indices]
        model, value = self.context.data_model_manager[kind], self.loadvar(array.name)
        shape = cgutils.unpack_tuple(builder, model.get(builder, value, "shape"))
        for axis, (own, extent) in enumerate(zip(kinds, shape, strict=True)):
            i = self.context.cast(builder, indices[axis], own, types.intp)
            if own.signed:
                i = builder.select(
                    builder.icmp_signed("<", i, i.type(0)), builder.add(i, extent), i
                )
            indices[axis] = i
        strides = kind.layout == "A" and cgutils.unpack_tuple(
            builder, model.get(builder, value, "strides")
        )
        data = model.get(builder, value, "data")
        return cgutils.get_item_pointer2(
            self.context,
            builder,
            data,
            shape,
            strides,
            kind.layout,
            indices,
            boundscheck=self.context.enable_boundscheck,
        )

    def _find_borrowed(self, counted: set[str]) -> set[str]:
        """Return the variables that only ever hold memory which the caller keeps alive."""
        sources = [
            (statement.target.name, self._viewed(statement.value, counted))
            for block in self.blocks.values()
            for statement in block.find_insts(ir.Assign)
            if statement.target.name in counted
        ]
        borrowed = set(counted)
        while owners := {n for n, s in sources if n in borrowed and (s is None or s - borrowed)}:
            borrowed -= owners
        return borrowed

    def _viewed(self, value: Any, counted: set[str]) -> set[str] | None:
        """Return the variables whose memory a value shares, or None if it may have its own."""
        if isinstance(value, ir.Arg | ir.Var):
            return {value.name} & counted if isinstance(value, ir.Var) else set()
        if not isinstance(value, ir.Expr):
            return None
        names = {variable.name for variable in value.list_vars()} & counted
        if value.op == "getattr":
            return names if isinstance(self.typeof(value.value.name), types.BaseTuple) else None
        is_copy = value.op == "getitem" and value.index.name in counted
        is_view = value.op in _VIEWING and all(isinstance(self.typeof(n), _VIEWED) for n in names)
        return names if is_view and not is_copy else None
