"""Which GPU to use, and arrays on their way to it and back. PyTorch is imported only once one is asked for."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

_CUDA = (2, 13)  # DLPack's numbers for plain and for managed memory


def is_interpreted() -> bool:
    """Under Triton's interpreter, the CPU stands in for the GPU."""
    return os.environ.get("TRITON_INTERPRET") == "1"


def _is_tensor(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def is_on_gpu(value: Any) -> bool:
    if _is_tensor(value):
        return bool(value.is_cuda) or is_interpreted()
    return (
        not isinstance(value, np.ndarray)
        and hasattr(value, "__dlpack_device__")
        and value.__dlpack_device__()[0] in _CUDA
    )


def _torch() -> Any:
    try:
        import torch
        import triton  # noqa: F401
    except ImportError as error:
        raise ValueError(f"The GPU needs {error.name}: install Centroidal with its [gpu] extra.") from error
    return torch


def as_tensor(value: Any) -> Any:
    """Of an array on a GPU, with no copy."""
    return value.detach() if _is_tensor(value) else _torch().from_dlpack(value)


def to_host(value: Any) -> Any:
    """A tensor or an array on a GPU as NumPy's; anything else as it is."""
    if not (_is_tensor(value) or is_on_gpu(value)):
        return value
    if not _is_tensor(value) and hasattr(value, "get"):  # CuPy's, which needs no PyTorch
        return value.get()
    tensor = as_tensor(value).cpu()
    return (tensor.float() if str(tensor.dtype) == "torch.bfloat16" else tensor).numpy()


def to_device(array: Any, device: Any) -> Any:
    """A NumPy array in any layout."""
    kind = (
        array.dtype
        if array.dtype.kind in "fi" or array.dtype == np.uint8
        else np.uint8
        if array.dtype == bool
        else float
    )
    if array.flags.writeable:
        return _torch().from_numpy(np.ascontiguousarray(array, kind)).to(device)
    out = _torch().empty(array.shape, dtype=_torch().from_numpy(np.empty(0, kind)).dtype, device=device)
    for at in range(
        0, len(array), step := 1 + 2**26 * len(array) // (array.nbytes + 1)
    ):  # PyTorch takes no read-only array
        out[at : at + step] = _torch().from_numpy(np.array(array[at : at + step], kind, order="C"))
    return out


def named(name: Any) -> Any:
    """The device of that name, if it can be used."""
    if not re.fullmatch(r"cuda(:\d+)?", str(name)):
        raise ValueError(f"device must be None, 'cpu', 'cuda' or such as 'cuda:1', got {name!r}.")
    torch = _torch()
    if is_interpreted():
        return torch.device("cpu")
    if not (torch.cuda.is_available() and torch.version.cuda):
        cause = "finds no GPU: check nvidia-smi" if torch.version.cuda else "has no CUDA: install a build that has"
        raise ValueError(f"PyTorch {torch.__version__} {cause}, or leave out the device to run on the CPU.")
    index = torch.cuda.current_device() if str(name) == "cuda" else int(str(name)[5:])
    if index >= torch.cuda.device_count():
        raise ValueError(f"There is no {name}: the GPUs are cuda:0 to cuda:{torch.cuda.device_count() - 1}.")
    if torch.cuda.get_device_capability(index) < (8, 0):
        raise ValueError(
            f"{torch.cuda.get_device_name(index)} is older than Ampere: run on the CPU, with device='cpu'."
        )
    return torch.device("cuda", index)


def free_bytes(device: Any) -> float:
    if device.type == "cpu":
        return float("inf")
    cuda = _torch().cuda
    return float(cuda.mem_get_info(device)[0] + cuda.memory_reserved(device) - cuda.memory_allocated(device))


@contextlib.contextmanager
def using(device: Any) -> Iterator[None]:
    """Triton launches on the current device."""
    torch = _torch()
    try:
        with torch.cuda.device(device) if device.type == "cuda" else contextlib.nullcontext():
            yield
    except torch.OutOfMemoryError as error:
        raise MemoryError(
            "The GPU has too little free memory. Free some, or pass the rows as a NumPy array or a file, with "
            "device='cuda': they are then streamed through it."
        ) from error


@dataclass(frozen=True, eq=False)
class OnDevice:
    """A user's matrix on a GPU."""

    tensor: Any
    original: Any = None  # as it was given, unless that was on the host
    columns: list[str] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.tensor.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of its centers."""
        return np.dtype(np.float32 if str(self.tensor.dtype) == "torch.float32" else np.float64)

    def __getitem__(self, rows: Any) -> Any:
        return to_host(self.tensor[rows])

    def give(self, value: Any) -> Any:
        """A result as the kind of array that was given, and in its place."""
        if self.original is None:
            return to_host(value)
        tensor = value if _is_tensor(value) else to_device(value, self.tensor.device)
        if _is_tensor(self.original):
            return tensor
        return sys.modules[type(self.original).__module__.partition(".")[0]].from_dlpack(tensor)
