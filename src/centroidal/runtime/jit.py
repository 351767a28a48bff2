"""The two decorators behind all compiled code: `kernel` for what Python calls, `inline` for what kernels call.

Both compile without reference counting (so nothing may allocate) and without fast math (so the error bounds hold).
"""

import functools
import gc
import hashlib
import inspect
import os
import pickle
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import compiler, serialize
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.llvm_bindings import llvm
from numba.core.registry import CPUDispatcher, cpu_target
from numba.extending import intrinsic

from centroidal.runtime import cache, cpu, progress

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": False, "no_cfunc_wrapper": True}

# A forked child must not inherit the compiler in mid-stride, locked by a thread that it does not have.
_building = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_building.acquire, after_in_parent=_building.release, after_in_child=_building.release)


@functools.cache
def _fingerprint() -> str:
    """Everything besides its name and argument types that a kernel's machine code depends on."""
    package = Path(__file__).parent.parent
    sources = hashlib.sha256()
    for path in sorted([*package.glob("kernels/**/*.py"), *package.glob("runtime/*.py")]):
        sources.update(path.read_bytes())
    versions = (sys.version, numba.__version__, np.__version__)
    return repr((sources.hexdigest(), versions, cpu.IDENTITY, cpu.TARGET, numba.config.OPT, numba.config.BOUNDSCHECK))


class _Kernel(CPUDispatcher):
    """A Numba dispatcher on our cache, which compiles on a thread of its own so that Ctrl-C is answered."""

    def _compilation_chain_init_hook(self) -> None:
        """Other packages' extensions of Numba are of no use to a kernel, and slow to import."""

    def compile(self, sig: Any) -> Any:
        done: Future[Any] = Future()

        def build() -> None:
            try:
                with _building, global_compiler_lock:
                    done.set_result(self._load_or_compile(tuple(sig)))
            except BaseException as error:
                done.set_exception(error)

        threading.Thread(target=build, name="centroidal-compiler").start()
        while not wait([done], timeout=0.05).done:
            pass
        return done.result()

    def _load_or_compile(self, args: tuple[Any, ...]) -> Any:
        if args not in self.overloads:
            key = f"{_fingerprint()} {self.py_func.__module__}.{self.py_func.__qualname__} {args}"
            if stored := cache.read(key):
                self.add_overload(compiler.CompileResult._rebuild(self.targetctx, *pickle.loads(stored)))
            else:
                progress.announce_compilation()
                collecting = gc.isenabled()
                gc.disable()  # collections would take a fifth of the time
                try:
                    self.add_overload(_compile(self.py_func, args, None, _Program))
                finally:
                    if collecting:
                        gc.enable()
                cache.write(key, serialize.dumps(self.overloads[args]._reduce()))
        return self.overloads[args].entry_point


def kernel(function: F) -> F:
    """Compile `function` on its first call for each set of argument types. It runs without the GIL."""
    return cast(F, _Kernel(function, targetoptions={"nopython": True}))


class _Fragment(JITCodeLibrary):
    """Code that is only ever linked into a kernel. Optimizing and emitting it alone would triple the compile time."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True  # the fragments that it calls are linked once, by the kernel


class _Program(_Fragment):
    """A kernel with its fragments. Its loops are vectorized and unrolled as written, so one round of passes does."""

    def _optimize_final_module(self) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = tuning.loop_interleaving = tuning.loop_unrolling = tuning.slp_vectorization = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)

    def finalize(self) -> None:
        needed = list(dict.fromkeys(self._linking_libraries))
        for library in needed:
            if isinstance(library, _Fragment):
                needed.extend(other for other in dict.fromkeys(library._linking_libraries) if other not in needed)
        self._linking_libraries: list[Any] = needed
        JITCodeLibrary.finalize(self)


def _compile(function: Callable[..., Any], args: tuple[Any, ...], result: Any, kind: type[_Fragment]) -> Any:
    whole, flags, context = kind is _Program, compiler.Flags(), cpu_target.target_context
    cpu_target.options.parse_as_flags(flags, {"nopython": True, "nogil": whole, "forceinline": not whole, **_OPTIONS})
    flags.no_compile = flags.no_cpython_wrapper = not whole
    library = kind(context.codegen(), function.__qualname__)
    library.enable_object_caching()
    return compiler.compile_extra(cpu_target.typing_context, context, function, args, result, flags, {}, library)


def fragment(function: Callable[..., Any], args: tuple[Any, ...], result: Any = None) -> Any:
    """Compile `function` to LLVM's IR alone, for kernels to link."""
    return _compile(function, args, result, _Fragment)


def inline(function: F) -> F:
    """Make `function` callable from kernels alone, with positional arguments. LLVM inlines it at every call."""
    lower = functools.cache(functools.partial(fragment, function))

    def define(_: Any, *args: Any) -> Any:
        result = lower(tuple(numba.types.unliteral(arg) for arg in args))

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.add_linking_libs([result.library])
            return context.call_internal(builder, result.fndesc, signature, values)

        return result.signature.replace(), emit

    first = inspect.Parameter("typing_context", inspect.Parameter.POSITIONAL_ONLY)
    define.__name__, define.__doc__ = function.__name__, function.__doc__
    define.__signature__ = inspect.Signature([first, *inspect.signature(function).parameters.values()])  # type: ignore[attr-defined]
    return cast(F, intrinsic(define))
