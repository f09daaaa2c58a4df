format: 1
provider: apt
purpose: The current release
repository: debian sid main
packages: [llvm-23, llvm-23-tools]
version: 23.1.4
# Stable first, since its files stay longest on the mirrors.
libraries: [debian trixie main, debian trixie-backports main, debian sid main]
