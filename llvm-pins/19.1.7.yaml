format: 1
provider: conda
purpose: The oldest supported release, without gfx950 or gfx1250
version: 19.1.7
