"""With no GPU, the kernels run in Triton's interpreter, whose dot product is made to round as a tensor core does."""

import os

import numpy as np
import pytest
import torch

INTERPRETED = not torch.cuda.is_available()
if INTERPRETED:
    os.environ["TRITON_INTERPRET"] = "1"


def _truncated(values, unit):
    return np.trunc(values / unit) * unit


def tensor_core_dot(a, b, total):
    """Exact products of float16, added 8 at a time. Each term is cut to 24 bits of the largest, and so is their sum."""
    assert a.dtype == b.dtype == np.float16
    total = total.astype(np.float64)
    for at in range(0, a.shape[1], 8):
        if a[:, at : at + 8].any():
            products = a.T[at : at + 8, :, None].astype(np.float64) * b[at : at + 8, None, :]
            terms = np.concatenate([products, total[None]])
            total = _truncated(terms, np.ldexp(1.0, np.frexp(np.abs(terms).max(axis=0))[1] - 24)).sum(axis=0)
            total = _truncated(total, np.ldexp(1.0, np.frexp(total)[1] - 24))
    return total.astype(np.float32)


@pytest.fixture(autouse=True)
def _like_the_hardware(monkeypatch):
    import centroidal as cd

    if INTERPRETED:
        from triton.runtime import interpreter

        def create_dot(self, a, b, total, *_):
            return interpreter.TensorHandle(tensor_core_dot(a.data, b.data, total.data), total.dtype.scalar)

        monkeypatch.setattr(interpreter.InterpreterBuilder, "create_dot", create_dot)
    with cd.threads(1 if INTERPRETED else 4):  # the interpreter is not for threads
        yield


@pytest.fixture
def put():
    """An array as a tensor on the device."""
    return lambda X, dtype=None: torch.as_tensor(np.array(X), device="cpu" if INTERPRETED else "cuda").to(dtype)
