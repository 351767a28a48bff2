"""k-means in a kernel's feature space."""
