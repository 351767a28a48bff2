"""Spectral clustering: a graph of the rows, its smoothest eigenvectors, and k-means on those."""
