"""Fuzzes one reader with hypothesis, and prints an input for each kind of crash.

python -m fuzz.run assembly --examples 50000
"""

import argparse

from fuzz.properties import PROPERTIES, fuzz

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=PROPERTIES)
    parser.add_argument("--examples", type=int, default=10_000)
    chosen = parser.parse_args()
    fuzz(chosen.reader, max_examples=chosen.examples)
