"""Programs written against a release keep working. A line of `promises.txt` may be added, and never changed."""

import dataclasses
import inspect

import typer

import combiner
from combiner.cli.app import app
from combiner.tuning.folds import Gain
from combiner.tuning.summary import Validation


def signature_lines(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        position = "" if parameter.kind is parameter.KEYWORD_ONLY else f"#{place} "
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        if parameter.name != "self":
            yield f"{name}({position}{parameter.name}{default})"


def class_lines(name, cls):
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    own = [
        name for base in cls.__mro__ if base.__module__.startswith(("combiner", "nbest.errors")) for name in vars(base)
    ]
    for member in [*fields, *getattr(cls, "model_fields", ()), *own]:
        if not member.startswith(("_", "model_")):
            yield f"{name}.{member}"
            if inspect.isroutine(method := getattr(cls, member, None)):
                yield from signature_lines(f"{name}.{member}", method)


def api_lines():
    for name in combiner.__all__:
        member = getattr(combiner, name)
        yield name
        if inspect.isclass(member):
            yield from class_lines(name, member)
            if member in (combiner.Combiner, combiner.CombinedTranslator):
                yield from signature_lines(name, member)
        else:
            yield from signature_lines(name, member)
            yield from class_lines(f"{name}()", inspect.signature(member).return_annotation)
    yield from class_lines("tune().validation", Validation)
    yield from class_lines("tune().validation.gain", Gain)
    yield from (f"InputError.{name}" for name in vars(combiner.InputError("")))


def command_lines(name, command):
    for parameter in command.params:
        needs = " (required)" * parameter.required + " (repeated)" * (parameter.multiple or parameter.nargs < 0)
        for flag in parameter.opts:
            yield f"{name} {flag if flag.startswith('-') else flag.upper()}{needs}"
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from command_lines(f"{name} {child}", subcommand)


def current_lines():
    return {*api_lines(), *command_lines("combiner", typer.main.get_command(app))}


def test_the_api_and_the_flags_are_the_promised_ones(fixtures):
    promised, current = set((fixtures / "promises.txt").read_text().splitlines()), current_lines()
    once = {line.removesuffix(" (repeated)") for line in current}  # a flag that may be repeated may be given once
    optional = {line for line in promised if line.replace(" (required)", "") in current}
    # None means unset, and acts as False does unless a model or a Combiner says otherwise.
    was_false = {line.replace(" = None)", " = False)"): line for line in current}
    unset = {was_false[line] for line in promised if line in was_false}
    assert not promised - current - once - optional - was_false.keys(), "these promises are broken"
    assert not current - promised - unset, "add these to promises.txt, or make them private"
