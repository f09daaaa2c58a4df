"""`pycheck explain`."""

import click

from pycheck.checks.catalogue import all_rules, rules_named
from pycheck.cli import completion
from pycheck.report.rules import reference_page, rule_rows


@click.command("explain", epilog="Example: pycheck explain wmma")
@click.argument("name", metavar="[RULE]", required=False, shell_complete=completion.rules)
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
        for rule in rules_named(name):
            with page.section(rule.name):
                page.write_text(rule.summary)
                page.write_paragraph()
                page.write_dl(rule_rows(rule))
    click.echo(page.getvalue(), nl=False)
