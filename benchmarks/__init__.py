"""Centroidal beside its peers. `python -m benchmarks` renews the tables of docs/performance.md."""
