"""Runs the hazard checker over finished code, and lists all that it finds by rule.

python benchmarks/hazards_quiet.py corpus [samples/kernels] [--every 4]
"""

from measuring import argument_parser, measure_quiet

from pycheck.checks.hazards import check_hazards


def kind_of(function, finding):
    lines = {mark.line for mark in finding.marks}
    is_inline = any(
        "inline-asm" in each.flags for each in function.instructions() if each.line in lines
    )
    return f"{finding.rule} (in inline assembly)" if is_inline else finding.rule


if __name__ == "__main__":
    measure_quiet(argument_parser(__doc__).parse_args(), check_hazards, kind_of)
