"""Rows on a GPU. Only this package, `kernels/gpu/` and `runtime/device.py` import PyTorch or Triton."""
