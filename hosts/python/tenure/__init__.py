"""Typed records and arrays in a generational heap, which Python's collector never scans."""

import atexit
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar, cast
from weakref import WeakValueDictionary

from . import _classes, _tenure
from ._tenure import Array, ClosedError, Object, Record, Weak

__all__ = ["Array", "ClosedError", "Finalizer", "Heap", "Object", "Record", "Weak"]

_ObjectT = TypeVar("_ObjectT", bound=Object)
_RecordT = TypeVar("_RecordT", bound=Record)


class Finalizer:
    """What `Heap.finalize` returns. Dropping it does not cancel the call."""

    __slots__ = ("_heap", "_token")

    def __init__(self, heap: "Heap", token: int) -> None:
        self._heap, self._token = heap, token

    def cancel(self) -> bool:
        """Returns False if the function was already called or cancelled."""
        return self._heap._cancel_finalizer(self._token)


class Heap(_tenure.Heap):
    """A garbage-collected heap, made from options such as "-Xmx1g -XX:+UseSerialGC"."""

    def record(self, template: type[_RecordT], /) -> type[_RecordT]:
        """Decorates a subclass of Record, whose annotations become its fields."""
        return cast(type[_RecordT], _classes.from_template(self, template))

    def define(self, name: str, fields: Mapping[str, object], /) -> type[Any]:
        """Makes a record class from the names and types of its fields."""
        return _classes.from_fields(self, name, fields, {})

    def finalize(
        self, target: _ObjectT, function: Callable[[_ObjectT], object], /
    ) -> Finalizer:
        """Calls `function(target)` once: when that is unreachable, or the heap ends."""
        token = self._add_finalizer(target, function)
        if id(self) not in _with_finalizers:
            _with_finalizers[id(self)] = self
        return Finalizer(self, token)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        self._finalize_all()


_with_finalizers: WeakValueDictionary[int, Heap] = WeakValueDictionary()


@atexit.register
def _finalize_at_exit() -> None:
    """Leaves the heaps open, for daemon threads and for whatever else runs at exit."""
    for reference in _with_finalizers.valuerefs():
        if heap := reference():
            heap._finalize_all()
