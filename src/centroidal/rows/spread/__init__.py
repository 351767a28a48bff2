"""Rows that are visited block by block: on disk, or on the workers of a Dask cluster."""
