"""How kernels are compiled and where they are cached."""

import hashlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from platformdirs import user_cache_path

# Fused and reordered arithmetic is allowed; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz"},
    "no_cfunc_wrapper": True,
}
# Inlined helpers allocate nothing, so they can skip the atomic reference counts that threads fight over.
_INLINED: Any = {"forceinline": True, "_nrt": False}
_PACKAGE = Path(__file__).parents[1]
_IMPORTED_BY_KERNELS = (b"solver.kernels.jit", b"solver.kernels.pointers")


def _cache_folder() -> str:
    # Numba misses a change to a helper in another file, so a change to any compiled code starts a new cache.
    files = (path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py")))
    sources = b"".join(source for source in files if any(name in source for name in _IMPORTED_BY_KERNELS))
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("netlasso"))
    return str(root / f"kernels-{hashlib.sha256(sources).hexdigest()[:16]}")


_CACHE_FOLDER = _cache_folder()
# Two threads would each compile a routine, and the cache would keep only one of them alive.
_COMPILING = threading.Lock()


def is_compiled() -> bool:
    """Whether `warm_up` has filled the disk cache for this source, so that no long compilation is ahead."""
    return os.access(_marker(), os.F_OK)


def mark_compiled() -> None:
    # A cache that cannot be written is no reason to fail.
    with suppress(OSError):
        _marker().touch()


def _marker() -> Path:
    # Within the folder, Numba keeps installations and versions apart.
    installation = repr((_PACKAGE, sys.version_info[:2], numba.__version__)).encode()
    return Path(_CACHE_FOLDER, f"compiled-{hashlib.sha256(installation).hexdigest()[:16]}")


def _compile[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


@contextmanager
def _own_cache() -> Iterator[None]:
    config: Any = numba.config
    others, config.CACHE_DIR = config.CACHE_DIR, _CACHE_FOLDER
    try:
        yield
    finally:
        config.CACHE_DIR = others


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call and keep the machine code on disk."""
    with _own_cache():
        return _compile(function, cache=True)


def address_of(function: Callable[..., None], signature: Any) -> int:
    """Where kernels can `call` a routine, which is compiled now and kept on disk."""
    with _COMPILING:
        return int(_routine(function, signature).address)


@cache
def _routine(function: Callable[..., None], signature: Any) -> Any:
    options = {name: _OPTIONS[name] for name in ("error_model", "fastmath")}
    with _own_cache():
        return numba.cfunc(signature, cache=True, **options)(function)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of a kernel, compiled into each caller so that constant arguments fold."""
    return _compile(function, no_cpython_wrapper=True, **_INLINED)


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel operation that is given as LLVM instructions."""
    return cast(Callable[..., Any], numba.extending.intrinsic(definition))


def generic[Function: Callable[..., Any]](declaration: Function) -> Function:
    """Declare a kernel operation that runs the method of the same name of its first argument.

    That argument is a NamedTuple whose class has the method as a static, inlined function. Unlike a
    function passed as an argument, this keeps the caller in the disk cache.
    """

    def choose(data: Any, *arguments: Any) -> Callable[..., Any]:
        method = getattr(data.instance_class, declaration.__name__)
        return lambda data, *arguments: method(data, *arguments)

    numba.extending.overload(declaration, jit_options=_INLINED, strict=False)(choose)
    return declaration
