"""`python -m centroidal` is the `centroidal` command."""

from centroidal.cli.main import main

main()
