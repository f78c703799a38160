"""Compiling a function only to link it into a kernel.

numba optimises and emits machine code for each function together with all that it calls, so a policy five calls deep
pays five times over. Only the kernel's copy ever runs. Leaving the others as IR halves the time to compile.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _UnemittedLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True
        # numba goes on to store the function's environment in this global, so that much must exist.
        names = (each.name for each in self._final_module.global_variables if "NumbaEnv" in each.name)
        self._codegen._add_module(
            llvm.parse_assembly("\n".join(f'@"{name}" = common global i8* null' for name in names))
        )
        self._codegen._engine.finalize_object()

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class LinkOnly(Compiler):
    """A `pipeline_class` for functions that only compiled code calls."""

    def __init__(self, typing_context: Any, target_context: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing_context, target_context, _UnemittedLibrary(target_context.codegen(), "linked"), *rest)
