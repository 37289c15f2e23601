"""Builds the Cython kernels on the stable ABI; the rest is in pyproject.toml."""

import os
from pathlib import Path

from setuptools import Extension, setup

# `make test-sanitized` sets this, to run the kernels' tests under AddressSanitizer.
SANITIZE = ["-fsanitize=address", "-g", "-O1"] if os.environ.get("COSTHULL_SANITIZE") else []
# Fused multiply-adds round differently, and would let a tree depend on the processor.
FLAGS = [] if os.name == "nt" else ["-O3", "-ffp-contract=off", *SANITIZE]
SOURCE = Path("src")

setup(
    ext_modules=[
        Extension(
            ".".join(path.relative_to(SOURCE).with_suffix("").parts),
            [path.as_posix()],
            depends=[included.as_posix() for included in sorted(path.parent.glob("*.pxi"))],
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            py_limited_api=True,
            extra_compile_args=FLAGS,
            extra_link_args=SANITIZE,
        )
        for path in sorted(SOURCE.rglob("*.pyx"))
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
