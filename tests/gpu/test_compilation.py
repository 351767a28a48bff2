"""Every kernel builds for Ampere and Hopper, as the library launches it. That needs no GPU."""

import re
from pathlib import Path

import pytest

import centroidal

LAUNCHED = re.compile(r"Launch\(\s*\w+\.(\w+),")
SCRIPT = """
    import numpy, re, torch, triton
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource
    from triton.runtime.jit import JITFunction, mangle_type
    from centroidal.rows.gpu import coding, cover, frontier, labeling, matrix, sums

    built = set()

    def build(kernel, *arguments, grid, warmup, **options):
        '''In place of a launch, with what Triton specializes: alignment, and the integer 1.'''
        signature, constants, hints = {{}}, {{}}, {{}}
        for at, (parameter, value) in enumerate(zip(kernel.params, arguments, strict=True)):
            special = not parameter.do_not_specialize
            if parameter.is_constexpr or (special and type(value) is int and value == 1):
                signature[parameter.name], constants[parameter.name] = "constexpr", value
            else:
                signature[parameter.name] = mangle_type(value)
                hints[at,] = [["tt.divisibility", 16]] * (special and (torch.is_tensor(value) or value % 16 == 0))
        made = triton.compile(ASTSource(kernel, signature, constants, hints), GPUTarget("cuda", {arch}, 32), options)
        assert made.asm["cubin"] and made.metadata.shared <= 99 * 1024  # the least that these generations have
        assert not re.search(r"(min|max)\\S*ftz|(atom|red)\\S*\\.f(32|64)", made.asm["ptx"])
        if kernel.__name__ in ("screen", "hope") or constants.get("MOVERS"):
            assert re.search(r"mma\\S*f32\\.f16\\.f16", made.asm["ptx"]) and "tf32" not in made.asm["ptx"]
        built.add(kernel.__name__)
        for value in arguments[-6:] if kernel.__name__ == "measure" else ():
            torch.is_tensor(value) and value.fill_(1)

    JITFunction.run = build
    cases = [(torch.float16, 128, 512, False), (torch.bfloat16, 771, 70, True), (torch.float32, 1, 1, False)]
    for dtype, d, k, unit in cases:
        rows, centers = matrix.DeviceMatrix(torch.rand(k, d).to(dtype), unit), torch.rand(k, d).double()
        labels = labeling.Labeling(coding.Codes(rows, centers.numpy(), d < 22), centers)
        labels.advance()
        rows.measure(centers, labels.labels.zero_())
        totals = sums.ClusterSums(labels, centers[:, 0] if unit else None, dtype == torch.float32)
        totals.afresh()
        totals.update()
        cover.DeviceCover(labels.codes, centers[:, 0] if unit else None, None).offer(numpy.arange(1))
        frontier.DeviceFrontier(rows, labels.labels, centers[:, 0].clone(), 1, None).advance(1, 0)
    print(*sorted(built))
"""


@pytest.mark.parametrize("arch", [80, 90])
def test_every_kernel_compiles(python, arch, tmp_path):
    built = python(SCRIPT.format(arch=arch), TRITON_INTERPRET="0", TRITON_CACHE_DIR=str(tmp_path))
    sources = (Path(centroidal.__file__).parent / "rows/gpu").glob("*.py")
    assert set(built.split()) == {name for path in sources for name in LAUNCHED.findall(path.read_text())}
