"""Pins: named LLVM builds, the providers that fetch them, and the store that keeps them."""
