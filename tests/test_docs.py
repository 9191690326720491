import re

import typer

from cdi_core.settings import Settings
from cdi_service.cli import app
from tests.network import run_cdi
from tests.samples import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def commands(group, path="cdi"):
    for name, command in group.commands.items():
        yield from (
            commands(command, f"{path} {name}") if hasattr(command, "commands") else [(f"{path} {name}", command)]
        )


def test_every_command_and_option_is_documented():
    usages = re.findall(r"`(cdi [^`]*)`", page("commands.md"))
    for name, command in commands(typer.main.get_command(app)):
        own = " ".join(usage for usage in usages if usage.startswith(name))
        options = {word for parameter in command.params for word in parameter.opts if word.startswith("--")}
        assert own, name
        assert {word for word in options - {"--json"} if word not in own} == set(), name


def test_every_setting_is_documented():
    documented = set(re.findall(r"^\| `CDI_(\w+)`", page("operating.md"), re.MULTILINE))
    assert documented == {name.upper() for name in Settings.model_fields}


def test_the_page_of_rules_is_made_from_the_rules():
    assert page("rules.md") == run_cdi("rules", "--markdown").stdout.decode(), "cdi rules --markdown > docs/rules.md"
