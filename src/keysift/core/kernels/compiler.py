"""numba's compiler, less the work that kernels do not need.

numba optimises every function and makes machine code of it, and does both again within each caller. Here
that happens once for each kernel: helpers are only linked into it, and other kernels are only called.
"""

import gc
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, compile_result
from numba.core.runtime import rtsys

# The code of each kernel that is compiled or loaded, with numba's description of its function.
KERNELS: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.called_kernels: set[Any] = set()  # they must be loaded before this one

    def add_linking_library(self, library: Any) -> None:
        if library in KERNELS:
            self.called_kernels.add(KERNELS[library])
        else:
            self.called_kernels.update(getattr(library, "called_kernels", ()))
            super().add_linking_library(library)

    def _optimize_functions(self, module: Any) -> None:
        """numba would set up its passes for each mere declaration too."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def get_pointer_to_function(self, name: str) -> Any:
        """numba would first look for the name in LLVM's own form of the code, which the cache leaves out."""
        self._ensure_finalized()
        return self._codegen._engine.get_function_address(name)


class _HelperLibrary(_KernelLibrary):
    codegen = SimpleNamespace(set_env=lambda name, environment: None)  # there is no machine code to hold it

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class KernelCompiler(Compiler):  # type: ignore[misc]
    library_class = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        was_collecting = gc.isenabled()
        gc.disable()  # it would walk numba's many objects again and again, for a quarter of the time
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


class HelperCompiler(KernelCompiler):
    """For a function that only kernels call."""

    library_class = _HelperLibrary


def reduced(compiled: Any) -> tuple[Any, ...]:
    """What `restored` needs."""
    description = compiled.fndesc
    description.typemap = description.calltypes = None  # large, and needed only to compile
    return compiled.library._get_compiled_object(), description, compiled.environment, compiled.signature


def restored(context: Any, machine_code: bytes, description: Any, environment: Any, signature: Any) -> Any:
    """numba's own way first prepares the whole compiler, which imports much, such as SciPy's LAPACK."""
    rtsys.initialize(context)
    library = _KernelLibrary(context.codegen(), description.qualname)
    library.enable_object_caching()
    library._set_compiled_object(machine_code)
    library._finalize_final_module()
    KERNELS[library] = description
    return compile_result(
        typing_context=context.typing_context,
        target_context=context,
        entry_point=context.get_executable(library, description, environment),
        signature=signature,
        objectmode=False,
        lifted=(),
        fndesc=description,
        library=library,
        environment=environment,
    )
