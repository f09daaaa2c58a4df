"""Runs the legality rules over a corpus of compiler output, where they should find nothing.

python benchmarks/legality.py corpus
"""

from measuring import argument_parser, measure_quiet

from pycheck.checks.legality import check_legality

if __name__ == "__main__":
    measure_quiet(argument_parser(__doc__).parse_args(), check_legality)
