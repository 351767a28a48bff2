"""python -m benchmarks [TABLE ...]: measure, and write each table between its markers in docs/performance.md."""

import os
import re
import sys
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"


def give_peers_their_best_blas():
    """On recent AMD chips, the OpenBLAS inside faiss would otherwise fall back to a kernel from 2007."""
    flags = Path("/proc/cpuinfo")
    if flags.exists() and "avx512f" in flags.read_text():
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX"
        os.environ.pop("OPENBLAS_L2_SIZE", None)


def main(wanted):
    give_peers_their_best_blas()
    from benchmarks import (
        command,
        curved,
        kcenter,
        lloyd,
        machine,
        overheads,
        plane,
        playground,
        quality,
        scaling,
        variants,
    )
    from benchmarks.sweep import run as sweep

    modules = (
        machine,
        lloyd,
        overheads,
        quality,
        variants,
        plane,
        kcenter,
        curved,
        command,
        playground,
        scaling,
        sweep,
    )
    tables = {name: table for module in modules for name, table in module.TABLES.items()}
    if unknown := set(wanted) - set(tables):
        sys.exit(f"There is no table {', '.join(unknown)}. The tables are {', '.join(tables)}.")
    for name in wanted or tables:
        lines = []
        for line in tables[name]():
            lines.append(line if isinstance(line, str) else f"| {' | '.join(map(str, line))} |")
            if len(lines) == 1 and not isinstance(line, str):
                lines.append("|---" * len(line) + "|")
            print(lines[-1], flush=True)
        before, _, after = re.split(f"(?s)(<!-- {name} -->.*?<!-- end -->)", PAGE.read_text(encoding="utf-8"))
        PAGE.write_text("\n".join([f"{before}<!-- {name} -->", *lines, f"<!-- end -->{after}"]), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
