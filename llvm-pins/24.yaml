format: 1
provider: apt
purpose: A snapshot of main, the only pin with si-post-ra-16bit-mov-folding
repository: debian experimental main
packages: [llvm-24, llvm-24-tools]
version: 24
# Stable first, since its files stay longest on the mirrors.
libraries: [debian trixie main, debian trixie-backports main, debian sid main]
