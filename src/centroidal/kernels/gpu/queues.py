"""Lists of rows whose length the host never learns. Their order varies from run to run, and nothing depends on it."""

import triton
import triton.language as tl

# Places among the counters: of rows to screen, of rows to settle, and of the distances that settled them.
ACTIVE, DOUBTFUL, MEASURED = tl.constexpr(0), tl.constexpr(1), tl.constexpr(2)
OVERFLOWED = tl.constexpr(3)  # 1 if too many rows have changed cluster to list them
COUNTERS = tl.constexpr(4)


@triton.jit
def enqueue(queue: tl.tensor, counter: tl.tensor, rows: tl.tensor, wanted: tl.tensor) -> None:
    flags = wanted.to(tl.int32)
    count = tl.sum(flags, 0)
    if count > 0:
        first = tl.atomic_add(counter, count.to(tl.int64), sem="relaxed")
        tl.store(queue + first + tl.cumsum(flags, 0) - 1, rows.to(tl.int32), mask=wanted)
