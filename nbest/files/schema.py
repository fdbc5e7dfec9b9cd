"""JSON and TOML files that users keep: read, checked against a schema, and versioned."""

import json
import tomllib
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_serializer

from nbest.errors import InputError
from nbest.files.reading import FilePath, read_lines
from nbest.files.writing import open_output


class Schema(BaseModel):
    """Base of every stored record and config. An unknown key is an error, since it is usually a typo."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class ExtendedSchema(Schema):
    """Leaves out each of `_later_keys` that has its default, so that files of earlier releases save unchanged."""

    _later_keys: ClassVar[tuple[str, ...]] = ()

    @model_serializer(mode="wrap")
    def _without_unused_keys(self, serialize: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        values, fields = serialize(self), type(self).model_fields
        for key in self._later_keys:
            if getattr(self, key) == fields[key].get_default(call_default_factory=True):
                values.pop(key, None)
        return values


S = TypeVar("S", bound=Schema)


def validate(schema: type[S], data: Any, what: str, path: FilePath | None = None) -> S:
    """Check parsed data. The default of the schema's `format_version`, if it has one, is the newest known."""
    if "format_version" in schema.model_fields and isinstance(data, dict):
        newest, version = schema.model_fields["format_version"].default, data.get("format_version")
        if isinstance(version, int) and version > newest:
            problem = f"this {what} has format_version {version}, and this program reads up to {newest}"
            raise InputError(problem, path=path, hint="Upgrade nbest-combiner.")
        if "format_version" in data and (type(version) is not int or version < 1):
            hint = f"Expected a whole number up to {newest}."
            raise InputError(f"format_version is {version!r}", path=path, hint=hint)
    try:
        return schema.model_validate(data)
    except ValidationError as error:
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        described = "; ".join(_describe(fault) for fault in faults[:3])
        hint = "Correct it, or check that this is the right file."
        raise InputError(f"not a valid {what}: {described}", path=path, hint=hint) from None


def _describe(fault: Any) -> str:
    key = ".".join(str(part) for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        return f"unknown key {key!r}"
    if fault["type"] == "missing":
        return f"missing key {key!r}"
    reason = fault["msg"].removeprefix("Value error, ")
    return f"{key}: {reason}" if key else reason


def read_json(path: FilePath, schema: type[S], what: str) -> S:
    """Read a JSON file; `what` names its kind in errors."""
    text = "\n".join(read_lines(path))
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        problem = f"not valid JSON ({getattr(error, 'msg', 'nested too deeply or too large')})"
        raise InputError(problem, path=path, line=getattr(error, "lineno", None), hint=f"Expected a {what}.") from None
    return validate(schema, data, what, path)


def read_toml(path: FilePath, schema: type[S], what: str) -> S:
    """Read a TOML file; `what` names its kind in errors."""
    text = "\n".join(read_lines(path))
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}", path=path, hint=f"Correct the {what}.") from None
    return validate(schema, data, what, path)


def write_json(path: FilePath | None, record: Schema) -> None:
    """Write a record so that `read_json` gives it back."""
    with open_output(path) as file:
        file.write(record.model_dump_json(indent=1) + "\n")
