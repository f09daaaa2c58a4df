"""Runs LLVM AMDGPU pass tests on pinned builds and says whether the output is right."""
