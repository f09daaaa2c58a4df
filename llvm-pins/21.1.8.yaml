format: 1
provider: conda
purpose: The first release with gfx1250
version: 21.1.8
