"""LLVM builds: pins, providers, source builds and their spellings."""
