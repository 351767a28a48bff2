"""The processor that kernels are built for, and the tile shape that suits it."""

import platform
from dataclasses import dataclass
from typing import Literal

from numba.core.registry import cpu_target

ByteDot = Literal["vnni", "avx2", "sdot"]


@dataclass(frozen=True)
class Target:
    """What the kernels need to know of a processor."""

    name: str
    lanes: int  # float32 values in one register
    tile: int  # rows that are screened together, one a lane
    block: int  # centers whose scores for a tile stay in registers
    byte_dot: ByteDot | None  # the instruction behind the 8-bit screen

    @property
    def has_pair_dot(self) -> bool:
        """Whether there is an instruction that makes a 16-bit screen faster than float32."""
        return self.byte_dot in ("vnni", "avx2")


def describe(machine: str, features: set[str]) -> Target:
    """Choose the tile for an architecture and its LLVM features: half of the registers hold scores."""
    if {"avx512f", "avx512bw", "avx512dq", "avx512vl"} <= features:
        return Target("avx512", 16, 32, 8, "vnni" if "avx512vnni" in features else "avx2")
    if "avx2" in features:
        return Target("avx2", 8, 16, 4, "vnni" if "avxvnni" in features else "avx2")
    if machine.lower() in ("aarch64", "arm64"):
        return Target("neon", 4, 16, 4, "sdot" if "dotprod" in features else None)
    return Target("generic", 4, 8, 4, None)


# Numba's own description, so that NUMBA_CPU_NAME and NUMBA_CPU_FEATURES are honored: triple, name, features.
IDENTITY: tuple[str, str, str] = cpu_target.target_context.codegen().magic_tuple()
TARGET = describe(platform.machine(), {flag[1:] for flag in IDENTITY[2].split(",") if flag.startswith("+")})
