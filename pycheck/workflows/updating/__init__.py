"""Regenerates a test's CHECK lines from what a build prints."""

from pycheck.workflows.updating.blessing import REFUSED, UPDATED, update

__all__ = ["REFUSED", "UPDATED", "update"]
