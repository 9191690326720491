"""Lists the rules."""

from typing import Annotated

import typer

from cdi_service.commands.context import Json, settings

_PREFACE = """\
# Rules

This page is the output of `cdi rules --markdown`. [Validation](validation.md) explains grades and how to change them.
An official rule comes from SeaDataNet's schema or Schematron 12.1.2. A grade marked fixed cannot be changed.

| Rule | Grade | Official | Requirement |
|---|---|---|---|"""


def rules(
    context: typer.Context,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the manual's page of rules.")] = False,
    as_json: Json = False,
) -> None:
    """Show every rule, with its grade here."""
    from cdi_service.output import json_lines, table
    from staging.rules import ALL
    from validation.check import RULES, check_grades

    check_grades(grades := settings(context).rule_grades)
    rows = [
        (rule, grades.get(rule.id) or f"{rule.severity}{f' from profile {rule.since}' if rule.since else ''}")
        for rule in [*RULES.values(), *ALL]
    ]
    if as_json:
        json_lines(
            {
                "rule": rule.id,
                "grade": grade,
                "fixed": rule.fixed,
                "official": rule.official,
                "requirement": rule.requirement,
            }
            for rule, grade in rows
        )
    elif markdown:
        print(_PREFACE)
        for rule, grade in rows:
            print(f"| `{rule.id}` | {grade}{', fixed' * rule.fixed} | {'yes' * rule.official} | {rule.requirement}. |")
    else:
        table(["RULE", "GRADE", "REQUIREMENT"], ((rule.id, grade, rule.requirement) for rule, grade in rows), "")
