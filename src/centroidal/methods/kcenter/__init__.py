"""k-center: centers that make the largest distance small, and proofs of how small it can be. Radii are squared."""
