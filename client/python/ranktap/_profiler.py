from __future__ import annotations

import ctypes
import functools
import inspect
import math
import types
import weakref
from collections.abc import Generator
from typing import Any, Callable, Protocol, TypeVar, cast, overload

from ranktap import _library as c
from ranktap._library import Spread, Traffic, begin_interned, end_interned, text

Function = TypeVar("Function", bound=Callable[..., Any])

# A gauge's callback may be in use on any thread, so none is ever let go.
_own_gauges: list[object] = []


class Comm(Protocol):
    """As mpi4py's."""

    def py2f(self) -> int: ...


def handle_of(comm: Comm | None) -> int:
    return comm.py2f() if comm is not None and c.mpi_is_running() else c.OWN_COMM


class Region:
    """A context manager and a decorator. It may be entered again, and on any thread."""

    __slots__ = ("_handle", "_name", "_profiler")

    def __init__(self, profiler: Profiler, name: object) -> None:
        self._profiler = profiler
        self._name = text(name)
        # In the form that ctypes passes on as it is.
        self._handle = ctypes.c_void_p.from_param(c.intern_in(profiler._pointer, self._name))

    def __enter__(self) -> Region:
        begin_interned(self._handle)
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        end_interned(self._handle)

    def __call__(self, function: Function) -> Function:
        """Of a generator or a coroutine, each stretch between two suspensions is a call."""
        if inspect.iscoroutinefunction(function):

            @functools.wraps(function)
            async def coroutine(*arguments: Any, **keywords: Any) -> Any:
                steps: Any = self._drive(function(*arguments, **keywords))
                return await steps

            return cast(Function, coroutine)
        if inspect.isgeneratorfunction(function):

            @functools.wraps(function)
            def generator(*arguments: Any, **keywords: Any) -> Any:
                return (yield from self._drive(function(*arguments, **keywords)))

            return cast(Function, generator)
        handle = self._handle

        @functools.wraps(function)
        def timed(*arguments: Any, **keywords: Any) -> Any:
            begin_interned(handle)
            try:
                return function(*arguments, **keywords)
            finally:
                end_interned(handle)

        return cast(Function, timed)

    @types.coroutine
    def _drive(self, inner: Any) -> Generator[Any, Any, Any]:
        resume, given = inner.send, None
        while True:
            try:
                with self:
                    yielded = resume(given)
            except StopIteration as end:
                return end.value
            try:
                resume, given = inner.send, (yield yielded)
            except BaseException as error:
                resume, given = inner.throw, error

    def begin(self) -> int:
        return int(begin_interned(self._handle))

    def end(self) -> int:
        return int(end_interned(self._handle))

    def pause(self) -> int:
        return int(c.pause_in(self._profiler._pointer, self._name))

    def resume(self) -> int:
        return int(c.resume_in(self._profiler._pointer, self._name))


class Owner:
    """Holds a pointer, which means nothing to a copy or to another process."""

    def __copy__(self) -> Owner:
        return self

    def __deepcopy__(self, memo: object) -> Owner:
        return self


class Summary(Owner):
    """Figures of some ranks at one moment. It is false, and finds nothing, if it was not made."""

    def __init__(self, pointer: int | None) -> None:
        self._pointer = pointer
        weakref.finalize(self, c.summary_free, pointer).atexit = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Summary, (None,)

    def __bool__(self) -> bool:
        return self._pointer is not None

    def in_epoch(self, path: str) -> Summary:
        return Summary(self._pointer and c.in_epoch(self._pointer, text(path)))

    def get(self, path: str, figure: str = "time") -> Spread:
        spread = Spread()
        if self:
            c.get(self._pointer, text(path), text(figure), spread)
        return spread

    def sum(self, name: str, under: str = "", figure: str = "time") -> float:
        total = ctypes.c_double()
        if self:
            c.sum_of(self._pointer, text(name), text(under), text(figure), total)
        return total.value

    def report(
        self,
        columns: str | list[str] = "",
        order: str = "",
        depth: int = 0,
        flat: bool = False,
        threshold: float = 0,
        top: int = 0,
    ) -> str:
        listed = columns if isinstance(columns, str) else ",".join(columns)
        options = c.ReportOptions(text(listed), text(order), depth, flat, threshold, top)
        report: bytes = (self and c.report(self._pointer, options)) or b""
        return report.decode()

    def __str__(self) -> str:
        return self.report().rstrip("\n")


class Profiler(Owner):
    """Regions that nest apart from others. Without a name it is the default profiler."""

    def __init__(self, name: str | None = None, gauges: str = "", comm: Comm | None = None) -> None:
        self._own(name, None if name is None else c.profiler_create(text(name)))
        if gauges:
            self.add_gauges(gauges)
        if comm is not None:
            self.set_comm(comm)

    def __reduce__(self) -> tuple[Any, ...]:
        return Profiler, (self._name,)

    def _own(self, name: str | None, pointer: int | None) -> None:
        self._name = name
        self._pointer = pointer
        self._regions: dict[object, Region] = {}
        weakref.finalize(self, c.profiler_free, pointer).atexit = False

    @overload
    def region(self, name: Function) -> Function: ...
    @overload
    def region(self, name: str | bytes) -> Region: ...
    def region(self, name: Any) -> Any:
        """For `with region("x"):` and `@region("x")`; `@region` takes the function's name."""
        try:
            return self._regions[name]
        except (KeyError, TypeError):
            pass
        if callable(name):
            return Region(self, getattr(name, "__qualname__", name))(name)
        region = Region(self, name)
        if isinstance(name, (str, bytes)) and len(self._regions) < 50_000:
            self._regions[name] = region
        return region

    def copy(self, name: str) -> Profiler:
        copy = Profiler()
        copy._own(name, c.profiler_copy(self._pointer, text(name)))
        return copy

    def add_gauges(self, gauges: str) -> int:
        return int(c.add_gauges(self._pointer, text(gauges)))

    def set_own_gauge(self, read: Callable[[], float] | None) -> int:
        """If `read` raises, the region's gauge is NaN."""

        def guarded(_: object) -> float:
            try:
                return float(read()) if read else 0
            except Exception:
                return math.nan

        callback = c.OwnGauge(0) if read is None else c.OwnGauge(guarded)
        _own_gauges.append(callback)
        return int(c.set_own_gauge(self._pointer, callback, None))

    def set_comm(self, comm: Comm) -> int:
        return int(c.set_comm(self._pointer, handle_of(comm)))

    def merge(self, other: Profiler) -> int:
        return int(c.merge(self._pointer, other._pointer))

    def reset(self) -> int:
        return int(c.reset(self._pointer))

    def take_traffic(self) -> tuple[Traffic, Traffic]:
        """What has moved since the last call, inside the profiler's regions and outside them."""
        inside, outside = Traffic(), Traffic()
        c.take_traffic(self._pointer, inside, outside)
        return inside, outside

    def read(self) -> Summary:
        return Summary(c.read(self._pointer))

    def reduce(self, comm: Comm | None = None) -> Summary:
        """Collective, over `comm` or else the profiler's own communicator."""
        return Summary(c.reduce(self._pointer, handle_of(comm)))
