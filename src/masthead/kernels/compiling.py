"""The decorators that compile kernels.

Kernels release the GIL and never use `parallel=True`: callers run fixed chunks on threads, so that sums
do not change with the number of threads and no threading layer can abort under a server.
"""

import contextlib
import hashlib
import inspect
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]


def kernel(function: Function) -> Function:
    """Compile on first use and keep the machine code on disk, where there is a disk to write to."""
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    # numba raises RuntimeError when it finds no writable folder; the kernel is then compiled every run.
    with contextlib.suppress(RuntimeError):
        compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A step that only kernels call. It is compiled into them, and may not allocate arrays.

    Without numba's runtime, passing an array costs no atomic reference count.
    """
    options = {"forceinline": True, "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(function, error_model="numpy", **options))


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba stamps a cache with the kernel's own file, and so misses a change in a callee's.
        self._cache_file._source_stamp = _sources_digest(function.__globals__)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # numba first registers everything it could ever compile, which takes longer than most commands'
        # real work. Finished machine code needs only the memory runtime.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            if (found := self._load_overload(signature, target_context)) is not None:
                return found
        logging.getLogger(__name__).debug("Compiling for this machine. Later runs will be much quicker.")
        return None


def _sources_digest(namespace: dict[str, Any]) -> bytes:
    """A digest of a module's file and of every file of this package that it takes functions from."""
    files: set[Path] = set()
    pending = [namespace]
    while pending:
        current = pending.pop()
        file = Path(current.get("__file__", ""))
        if file not in files and file.is_relative_to(_PACKAGE):
            files.add(file)
            compiled = [
                value for value in list(current.values()) if isinstance(value, Dispatcher | _Intrinsic)
            ]
            pending += [inspect.unwrap(each).__globals__ for each in compiled]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).digest()
