from pycheck.cli.main import main

main(prog_name="pycheck")
