"""Shrinking a failing input while it still fails for the same cause."""
