"""Numba kernels. docs/exactness.md derives the error bounds that they carry."""
