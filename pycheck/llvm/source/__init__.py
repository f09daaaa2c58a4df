"""Builds made from source: snapshots of it, full and overlay builds, and their store."""
