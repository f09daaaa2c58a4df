"""Runs the wait checker over finished code, and lists all that it finds by rule.

python benchmarks/waits_quiet.py corpus [samples/kernels] [--every 4]
"""

from measuring import argument_parser, measure_quiet

from pycheck.checks.waits import check_waits

if __name__ == "__main__":
    measure_quiet(argument_parser(__doc__).parse_args(), check_waits)
