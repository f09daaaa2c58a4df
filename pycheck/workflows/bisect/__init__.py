"""Finding the build or commit at which a verdict changes."""
