"""MIR and assembly read into one model, and queries over it."""
