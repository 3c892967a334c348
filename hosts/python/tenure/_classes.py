"""Turns annotations into record classes."""

import builtins
import sys
from collections import ChainMap, defaultdict
from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Any, ClassVar, ForwardRef, Union, get_args, get_origin

from ._tenure import Array, ClosedError, Heap, Object, Record

# A proxy comes and goes while its record lives, so these would not mean what they say.
REFUSED = ("__new__", "__init__", "__del__")
NOT_COPIED = ("__dict__", "__weakref__", "__slots__")
DEFAULT_TYPES: dict[object, tuple[type, ...]] = {
    int: (int,),
    float: (int, float),
    str: (str,),
    bytes: (bytes,),
    Object: (NoneType,),
}


def evaluate(annotation: object, scope: Mapping[str, object]) -> object:
    """An unknown name is taken for a record class that is not yet defined."""
    unknown: dict[str, Any] = defaultdict(lambda: Record)
    names = ChainMap(dict(scope), vars(builtins), unknown)
    for _ in range(2):  # Postponed evaluation quotes a quoted annotation again.
        if isinstance(annotation, ForwardRef):
            annotation = annotation.__forward_arg__
        if isinstance(annotation, str):
            annotation = eval(annotation, {}, names)
    return annotation


def is_reference(annotation: object, scope: Mapping[str, object]) -> bool:
    annotation = evaluate(annotation, scope)
    origin = get_origin(annotation) or annotation
    if origin in (Union, UnionType):
        members = get_args(annotation)
        return all(each is NoneType or is_reference(each, scope) for each in members)
    return isinstance(origin, type) and issubclass(origin, Object)


def field_type(field: str, annotation: object, scope: Mapping[str, object]) -> object:
    if is_reference(annotation, scope):
        return Object
    if annotation in (int, float, str, bytes):
        return annotation
    raise TypeError(
        f"{field} is {annotation!r}, but a field holds an int, a float, a str, bytes, "
        "or a reference to an object of its heap"
    )


def show(value: object) -> str:
    if isinstance(value, Object) and not isinstance(value, Array):
        return f"<{type(value).__name__}>"
    return repr(value)


def record_repr(self: Any) -> str:
    name = type(self).__qualname__
    try:
        fields = [f"{each}={show(getattr(self, each))}" for each in self.__match_args__]
    except ClosedError:
        return f"<{name} in a closed heap>"
    return f"{name}({', '.join(fields)})"


def from_fields(
    heap: Heap,
    name: str,
    annotations: Mapping[str, object],
    defaults: Mapping[str, object],
    scope: Mapping[str, object] = {},
) -> type[Any]:
    types = []
    for field, annotation in annotations.items():
        if not str.isidentifier(field) or field.startswith("__"):
            raise ValueError(f"{field!r} cannot be the name of a field")
        types.append(field_type(f"{name}.{field}", annotation, scope))
        allowed = DEFAULT_TYPES[types[-1]]
        if field in defaults and not isinstance(defaults[field], allowed):
            raise TypeError(f"{name}.{field} cannot default to {defaults[field]!r}")
    values = [defaults.get(field) for field in annotations]
    while values and values[-1] is None:
        values.pop()
    made: Any = heap._define(name, tuple(annotations), tuple(types), tuple(values))
    made.__name__ = made.__qualname__ = name
    made.__match_args__ = tuple(annotations)  # type: ignore[misc]
    made.__repr__ = record_repr
    return made  # type: ignore[no-any-return]


def from_template(heap: Heap, template: type) -> type[Any]:
    if getattr(template, "__bases__", None) != (Record,):
        raise TypeError(
            f"{template!r} must be a class whose only base is tenure.Record"
        )
    name, members = template.__name__, vars(template)
    for method in REFUSED:
        if method in members:
            raise TypeError(f"{name} is a record, so it cannot have {method}")
    scope = getattr(sys.modules.get(template.__module__), "__dict__", {})
    scope = {**scope, name: Record}
    annotations = {}
    for field, written in template.__annotations__.items():
        annotation = evaluate(written, scope)
        if (get_origin(annotation) or annotation) is not ClassVar:
            annotations[field] = annotation
    made = from_fields(heap, name, annotations, members, scope)
    made.__qualname__ = template.__qualname__
    for member, value in members.items():
        if member not in annotations and member not in NOT_COPIED:
            setattr(made, member, value)
    return made
