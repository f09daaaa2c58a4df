"""The pycheck command."""
