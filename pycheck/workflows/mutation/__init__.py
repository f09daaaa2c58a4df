"""Damages a test's output, to find the harmful changes that its checks let through."""

from pycheck.workflows.mutation.survivors import mutate

__all__ = ["mutate"]
