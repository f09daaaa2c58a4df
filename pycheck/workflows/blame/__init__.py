"""Naming the pass after which a fault first stands."""
