"""Groups of arguments that are declared once, offered one by one, and passed on as one record."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Any, ParamSpec, Protocol, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R", covariant=True)


class Expand:
    """Marks a parameter, as `Annotated[Record, Expand(make)]`, whose value `make` builds from arguments of its own."""

    def __init__(self, make: Callable[..., Any], without: tuple[str, ...] = (), **defaults: Any) -> None:
        self.make = make
        self.parameters = [
            parameter.replace(default=defaults.get(name, parameter.default))
            for name, parameter in signature(make).parameters.items()
            if name not in without and not name.startswith("_")
        ]
        self.names = [parameter.name for parameter in self.parameters]


class Flattened(Protocol[P, R]):
    def __call__(self, *arguments: Any, **keywords: Any) -> R: ...

    def parsed(self, *arguments: P.args, **keywords: P.kwargs) -> R:
        """The function as it was written, for a caller that has the records."""


def flattened(function: Callable[P, R]) -> Flattened[P, R]:
    """The function with each `Expand` replaced by that group's own parameters, also for `help` and for typer."""
    written = signature(function)
    groups: dict[str, Expand] = {}
    offered: list[Parameter] = []
    for name, parameter in written.parameters.items():
        marks = [mark for mark in getattr(parameter.annotation, "__metadata__", ()) if isinstance(mark, Expand)]
        if marks:
            groups[name] = marks[0]
        offered += marks[0].parameters if marks else [parameter]
    flat = written.replace(parameters=sorted(offered, key=lambda parameter: parameter.kind))
    defaults = {parameter.name: parameter.default for parameter in offered}

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> R:
        values = defaults | flat.bind(*arguments, **keywords).arguments
        records = {name: group.make(**{key: values.pop(key) for key in group.names}) for name, group in groups.items()}
        return cast(Callable[..., R], function)(**records, **values)

    call.__annotations__ = {parameter.name: parameter.annotation for parameter in offered}
    call.__annotations__["return"] = written.return_annotation
    vars(call).update(__signature__=flat, parsed=function)
    return cast(Flattened[P, R], call)
