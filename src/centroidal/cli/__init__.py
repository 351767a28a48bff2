"""The `centroidal` command: arguments in, library calls out."""
