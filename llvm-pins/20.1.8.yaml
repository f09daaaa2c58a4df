format: 1
provider: conda
purpose: The first release with gfx950
version: 20.1.8
