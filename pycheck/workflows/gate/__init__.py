"""Accepting or rejecting a backport."""
