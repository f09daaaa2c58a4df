format: 1
provider: apt
purpose: The last 22, with its source and static libraries, as a base for backports
repository: debian-security bookworm-security main
packages: [llvm-22, llvm-22-tools]
version: 22.1.8
libraries: [debian bookworm main]
development-packages: [llvm-22-dev, libzstd-dev, zlib1g-dev]
with-source: true
