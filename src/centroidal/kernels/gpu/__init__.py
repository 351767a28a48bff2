"""Triton kernels. Every offset into a matrix is 64 bits wide, and no float is added atomically."""
