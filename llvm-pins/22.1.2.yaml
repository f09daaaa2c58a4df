format: 1
provider: conda
purpose: An early 22, to tell when a fix reached the release branch
version: 22.1.2
