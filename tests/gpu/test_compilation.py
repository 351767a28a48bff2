"""Every kernel builds for Ampere and Hopper, as the library launches it. That needs no GPU."""

import pytest

SCRIPT = """
    import re, torch, triton
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource
    from triton.runtime.jit import JITFunction, mangle_type
    from centroidal.rows.gpu.labeling import Screen
    from centroidal.rows.gpu.matrix import DeviceMatrix

    built = set()

    def build(kernel, *arguments, grid, warmup, **options):
        '''In place of a launch, with what Triton specializes: alignment, and the integer 1.'''
        signature, constants, hints = {{}}, {{}}, {{}}
        for at, (parameter, value) in enumerate(zip(kernel.params, arguments, strict=True)):
            if parameter.is_constexpr or (type(value) is int and value == 1):
                signature[parameter.name], constants[parameter.name] = "constexpr", value
            else:
                signature[parameter.name] = mangle_type(value)
                hints[at,] = [["tt.divisibility", 16]] * (torch.is_tensor(value) or value % 16 == 0)
        made = triton.compile(ASTSource(kernel, signature, constants, hints), GPUTarget("cuda", {arch}, 32), options)
        assert made.asm["cubin"] and made.metadata.shared <= 99 * 1024  # the least that these generations have
        assert not re.search(r"(min|max)\\S*ftz|(atom|red)\\S*\\.f(32|64)", made.asm["ptx"])
        if kernel.__name__ == "screen":
            assert re.search(r"mma\\S*f32\\.f16\\.f16", made.asm["ptx"]) and "tf32" not in made.asm["ptx"]
        built.add(kernel.__name__)
        for value in arguments[-6:] if kernel.__name__ == "measure" else ():
            torch.is_tensor(value) and value.fill_(1)

    JITFunction.run = build
    cases = [(torch.float16, 128, 256, False), (torch.bfloat16, 771, 70, True), (torch.float32, 1, 1, False)]
    for dtype, d, k, unit in cases:
        matrix, centers = DeviceMatrix(torch.rand(k, d).to(dtype), unit), torch.rand(k, d).double()
        screen = Screen(matrix, centers, d < 22)
        first = screen.assign(centers)
        first.squares = matrix.sums(centers, first.labels.zero_(), centers[:, 0] if unit else None)[1]
        matrix.measure(centers, screen.assign(centers, first).labels)
    print(*sorted(built))
"""


@pytest.mark.parametrize("arch", [80, 90])
def test_every_kernel_compiles(python, arch, tmp_path):
    built = python(SCRIPT.format(arch=arch), TRITON_INTERPRET="0", TRITON_CACHE_DIR=str(tmp_path))
    assert built.split() == ["loosen", "measure", "screen", "settle", "sum_clusters", "sum_pieces"]
