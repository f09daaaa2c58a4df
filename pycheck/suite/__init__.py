"""Lit files, their directives, FileCheck and the result cache."""
