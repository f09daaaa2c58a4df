"""`pycheck explain`."""

import click

from pycheck.base.errors import PycheckError, did_you_mean
from pycheck.checks.catalogue import all_rules
from pycheck.report.rules import reference_page, rule_rows


def _complete(_: click.Context, __: click.Parameter, start: str) -> list[str]:
    return [rule.name for rule in all_rules() if rule.name.startswith(start)]


@click.command("explain", epilog="Example: pycheck explain wmma")
@click.argument("name", metavar="[RULE]", required=False, shell_complete=_complete)
@click.option("--markdown", is_flag=True, help="Print the whole reference as Markdown.")
def command(name: str | None, markdown: bool) -> None:
    """Describe a rule, or each rule of a family. With no RULE, list them all."""
    if markdown:
        click.echo(reference_page(), nl=False)
        return
    page = click.HelpFormatter()
    if name is None:
        page.write_dl([(rule.name, rule.summary) for rule in all_rules()])
    else:
        rules = [rule for rule in all_rules() if rule.name == name.lower()]
        rules = rules or [r for r in all_rules() if r.name.startswith(f"{name.lower()}-")]
        if not rules:
            hint = did_you_mean(name, (rule.name for rule in all_rules()))
            raise PycheckError(f"there is no rule '{name}'{hint}")
        for rule in rules:
            with page.section(rule.name):
                page.write_text(rule.summary)
                page.write_paragraph()
                page.write_dl(rule_rows(rule))
    click.echo(page.getvalue(), nl=False)
