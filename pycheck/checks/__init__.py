"""Pure functions from programs to findings."""
