"""A compiler pass, after which no index counts from the end of an array.

Numba tests every signed index for being negative, which takes up to a quarter of the time of the
hot loops. Unsigned indices are not tested, but casts by hand would bury the code.
"""

from typing import Any

from numba import types
from numba.core import compiler_machinery, ir


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.BaseTuple.from_types([_unsigned(part) for part in index])
    return types.uintp if isinstance(index, types.Integer) else index


class UnsignIndices(compiler_machinery.FunctionPass):  # type: ignore[misc]
    _name = "textbayes_unsign_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            indexes = isinstance(node, ir.SetItem) or getattr(node, "op", None) == "getitem"
            if indexes and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                del state.calltypes[node]  # the mapping refuses to overwrite
                state.calltypes[node] = signature.replace(args=(array, _unsigned(index), *value))
        return True


compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)(UnsignIndices)
