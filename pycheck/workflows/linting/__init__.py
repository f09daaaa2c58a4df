"""Finds the lines of a test that check less than they seem to."""

from pycheck.workflows.linting.tests import lint

__all__ = ["lint"]
