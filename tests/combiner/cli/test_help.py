import re

import pytest
import typer

from combiner.cli.app import app

COMMANDS = typer.main.get_command(app).commands


def sections(text):
    """The flags under each heading."""
    parts = re.split(r"^(\w+):$", text, flags=re.MULTILINE)[1:]
    return {
        heading: re.findall(r"^  (?:-\w, )?(--[\w-]+)", body, re.MULTILINE)
        for heading, body in zip(parts[::2], parts[1::2], strict=True)
    }


@pytest.mark.parametrize("name", [name for name, command in COMMANDS.items() if len(command.params) > 10])
def test_a_long_help_lists_each_current_flag_once_under_a_heading(cli, name):
    listed = sections(cli(name, "--help").out)
    assert len(listed) > 2
    assert list(listed) == [each for each in ("Inputs", "Method", "Output", "Reading", "Runtime") if each in listed]
    current = [flag for each in COMMANDS[name].params if not each.hidden for flag in each.opts if flag[:2] == "--"]
    assert sorted(flag for flags in listed.values() for flag in flags) == sorted([*current, "--help"])


def test_a_flag_stands_under_the_heading_of_its_use_in_that_command(cli):
    assert "--explain" in sections(cli("combine", "--help").out)["Output"]
    assert "--explain" in sections(cli("significance", "--help").out)["Inputs"]


def test_help_leaves_out_outdated_flags_and_those_of_other_commands(cli):
    assert "--metric-scores" not in cli("tune", "--help").out
    assert "--features" not in cli("combine", "--help").out
