"""Which listed outputs are runs of one system, which the model combines, and which is the baseline."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from combiner.model.matching import match_name
from nbest.errors import InputError, check_choice, listed, log, look_up
from nbest.loading.options import ReadOptions
from nbest.pool.pool import ALL_SYSTEMS

if TYPE_CHECKING:
    from combiner.model.model import Model

T = TypeVar("T")

_RUN = re.compile(r"(.+)#([0-9]+)")


def system_of(name: str) -> str:
    """`A` for the run `A#2`."""
    return run[1] if (run := _RUN.fullmatch(name)) else name


def group_runs(names: Iterable[str]) -> dict[str, list[str]]:
    """Each system's runs by number, with the systems in the order given."""
    systems: dict[str, list[str]] = {}
    for name in names:
        systems.setdefault(system_of(name), []).append(name)
    for system, runs in systems.items():
        if len(runs) > 1 and system in runs:
            raise InputError(
                f"{system} is listed both as a system and as numbered runs ({listed(runs)})",
                hint=f"Number every run: {system}#1=PATH {system}#2=PATH.",
            )
        runs.sort(key=lambda run: (len(run), run))
    return systems


def require_equal_runs(systems: Mapping[str, Sequence[str]]) -> None:
    fewest, most = (pick(systems, key=lambda name: len(systems[name])) for pick in (min, max))
    if len(systems[fewest]) != len(systems[most]):
        raise InputError(
            f"{most} has {len(systems[most])} runs and {fewest} has {len(systems[fewest])}, "
            "but the stratified randomization test needs the same number of runs for every system",
            hint="Use --test bootstrap, which takes any numbers of runs. Repeating a file adds no evidence.",
        )


def members_of(model: "Model", systems: Sequence[str]) -> dict[str, str]:
    """The model's name for each listed system that it combines. A model of one list takes the first for it."""
    members = {name: member for member in model.systems if (name := match_name(member, systems)) is not None}
    return {systems[0]: model.systems[0]} if not members and len(model.systems) == 1 else members


def read_as_tuned(options: ReadOptions, model: "Model", names: Sequence[str]) -> ReadOptions:
    """Take unset options from the model. Its formats and postprocessing apply only to the systems that it combines."""
    tuned, members = model.reading.options(), members_of(model, list(group_runs(names)))
    member_of = {name: members[system_of(name)] for name in names if system_of(name) in members}

    def of_members(by_system: Mapping[str, T]) -> dict[str, T]:
        values = {name: by_system.get(member, by_system.get(ALL_SYSTEMS)) for name, member in member_of.items()}
        return {name: value for name, value in values.items() if value}

    formats = {flag: name for flag, name in tuned.formats.items() if flag in {"ref", "source", "docs"} - {*names}}
    formats |= of_members(tuned.formats)
    if tuned.nbest_size and not options.nbest_size:
        formats |= {name: "plain" for name in names if name not in member_of}
    return options.over(replace(tuned.remembered(), formats=formats, steps=of_members(tuned.steps)))


def choose_baseline(systems: Sequence[str], named: str | None, model: "Model | None") -> tuple[str, Sequence[str]]:
    """The baseline, and the systems that could have been meant instead."""
    if named is not None:
        return check_choice(systems, named, "baseline"), ()
    if model is None:
        return systems[0], systems
    members = members_of(model, systems)
    for name, member in members.items():
        if member == model.best_system:
            if match_name(member, [name]) is None:
                log.info(
                    f"the model's best system is {member}. "
                    f"No system has that name here, so the first, {name}, is taken for it"
                )
            return name, list(members)
    fallback = next((name for name in systems if name in members), systems[0])
    log.warning(
        f"the model's best system on dev, {model.best_system}, is not listed, so the baseline is {fallback}; "
        f"list it as {model.best_system}=PATH, or choose with --baseline"
    )
    return fallback, list(members) or systems


def choose_compared(runs: Mapping[str, list[str]], baseline: str, asked: Sequence[str]) -> dict[str, list[str]]:
    """The runs of the systems that are tested: the baseline and those that are asked for, or else all."""
    if baseline in asked:
        raise InputError(f"--compare names the baseline, {baseline}", hint="Name another baseline with --baseline.")
    if not asked:
        return dict(runs)
    return {name: look_up(runs, name, "system for --compare") for name in (baseline, *asked)}


def choose_focus(systems: Sequence[str], baseline: str, combined: str | None, model: "Model | None") -> str | None:
    """The one system that the user wants to know about, if there is one."""
    others = [name for name in systems if name != baseline]
    if combined in others:
        return combined
    if model is not None and len(others) > 1:
        members = members_of(model, systems)
        others = [name for name in others if name not in members]
    return others[0] if len(others) == 1 else None
