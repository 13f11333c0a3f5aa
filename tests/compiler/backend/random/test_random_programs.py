"""Random GLSL programs give the pixels that their own evaluation does, through the whole stack."""

import os
from pathlib import Path

import pytest

OBJECTS = Path(os.environ.get("QUINCE_OBJECTS", "build/objects"))


@pytest.mark.parametrize("flags, first, count", [
    ("validate", 0, 120), ("validate,spill", 120, 80), ("validate,proven", 200, 60)])
def test_random_programs_agree(quince, with_gl, flags, first, count):
    result = quince("run", "--", OBJECTS / "tests/compiler/backend/random/random-programs",
                    env={"QUINCE_DEBUG": flags, "QUINCE_SEEDS": f"{first},{count}"})
    assert f"{count} of {count} programs agree" in result.stdout, result.stdout + result.stderr
    assert result.returncode == 0 and "quince:" not in result.stderr
