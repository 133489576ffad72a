"""From a Python function to machine code, in less than half the time that Numba would take.

Numba optimises and assembles each function, and then again inside each of its callers. Here a
helper gets no further than LLVM's IR, and all else is done once, for the whole kernel.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from llvmlite.ir import LiteralStructType
from numba.core import codegen, compiler, compiler_machinery, ir, lowering, typed_passes
from numba.core.registry import cpu_target

from textbayes.jit.indexing import UnsignIndices
from textbayes.jit.signatures import Signature

# Without the runtime (_nrt) Numba counts no references to arrays, which costs atomic operations
# inside the hot loops. The price is that kernels cannot allocate.
_OPTIONS = {
    "nopython": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Unless these are set, a function inherits them from whichever caller came first.
    "forceinline": False,
    "fastmath": False,
}


def compile_kernel(function: Callable[..., Any], signature: Signature) -> Any:
    library = _Whole(cpu_target.target_context.codegen(), function.__name__)
    library.enable_object_caching()
    return _compile(function, signature, library, nogil=True)


def compile_helper(function: Callable[..., Any], signature: Signature, **options: object) -> Any:
    library = _Part(cpu_target.target_context.codegen(), function.__name__)
    return _compile(function, signature, library, no_cpython_wrapper=True, **options)


def _compile(function: Any, signature: Signature, library: Any, **options: object) -> Any:
    flags = cpu_target.options.parse_as_flags(compiler.Flags(), _OPTIONS | options)
    flags.no_compile = flags.no_cpython_wrapper
    contexts = cpu_target.typing_context, cpu_target.target_context
    return compiler.compile_extra(
        *contexts, function, signature, None, flags, {}, library, pipeline_class=_Compiler
    )


class _Part(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A helper's IR."""

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        return self._final_module


class _Whole(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A kernel, with one private copy of each helper that it reaches."""

    def finalize(self) -> None:
        module, parts = self._final_module, list(dict.fromkeys(self._linking_libraries))
        own = {function.name for function in module.functions if not function.is_declaration}
        for part in parts:
            module.link_in(part._get_module_for_linking(), preserve=True)
            if isinstance(part, _Part):
                parts += dict.fromkeys(p for p in part._linking_libraries if p not in parts)
        for function in module.functions:
            if not function.is_declaration and function.name not in own:
                function.linkage = "internal"
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        # Unrolling makes half as much code again, and our short loops no quicker.
        tuning.loop_unrolling, tuning.loop_vectorization = False, True
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(module, builder)
        self._finalize_final_module()


class _Lower(lowering.Lower):  # type: ignore[misc]
    """Spares LLVM the copies of large tuples that Numba makes to count references."""

    def init(self) -> None:
        super().init()
        assigned = {
            label: [each.target.name for each in block.find_insts(ir.Assign)]
            for label, block in self.blocks.items()
        }
        times = Counter(name for names in assigned.values() for name in names)
        # What only the first block assigns needs no place on the stack.
        self._singly_assigned_vars |= {name for name in assigned[min(assigned)] if times[name] == 1}

    def pre_lower(self) -> None:
        super().pre_lower()
        for argument in self.call_conv.get_arguments(self.function):
            layout = getattr(argument.type, "pointee", None)
            if isinstance(layout, LiteralStructType) and not self.flags.forceinline:
                # A bundle never changes, so its fields need not be read again after each write.
                argument.add_attribute("noalias")
                argument.attributes.dereferenceable = self.context.get_abi_sizeof(layout)

    def delvar(self, name: str) -> None:
        pass


class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "textbayes_lowering"
    lowering_class = _Lower


compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)(_Lowering)


class _Compiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.add_pass_after(UnsignIndices, typed_passes.NopythonTypeInference)
        manager.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, description)
            for step, description in manager.passes
            if step is not typed_passes.NopythonRewrites  # of expressions that would allocate
        ]
        manager.finalize()
        return [manager]
