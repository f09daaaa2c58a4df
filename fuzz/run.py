"""Fuzzes one reader with atheris (`pip install atheris`). Further arguments are libFuzzer's.

    python fuzz/run.py assembly /tmp/corpus -max_total_time=60

The first argument is `assembly`, `mir` or `directives`. The folder keeps the inputs found.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pycheck.program", "pycheck.suite"]):
    from properties import PROPERTIES, seeds

MAX_LENGTH = 3000


def main():
    name, corpus, *flags = sys.argv[1:]
    Path(corpus).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(name)):
        (Path(corpus) / f"seed-{number}").write_bytes(seed.read_bytes())

    def try_one(data):
        PROPERTIES[name](data.decode(errors="surrogateescape"))

    atheris.Setup([sys.argv[0], corpus, f"-max_len={MAX_LENGTH}", "-timeout=10", *flags], try_one)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
