"""The check, run by every build, that keeps the layers apart."""

import subprocess
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / "tools/check_layers.py"


def check(tmp_path, source, line):
    for name in ("driver/compiler/abi.h", "driver/device/device.h", "driver/runtime/pass.h",
                 "driver/gallium/context.h", "isa/isa.h", "sim/memory.h", "kernel/shim/shim.h",
                 "../subprojects/mesa/src/gallium/auxiliary/util/u_blitter.h", source):
        (tmp_path / "src" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "src" / name).write_text(line + "\n" if name == source else "")
    return subprocess.run([CHECK, tmp_path / "src"], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("source, line", [
    ("sim/gpu/a.c", '#include "nir.h"'),
    ("sim/gpu/a.c", "#include <nir_builder.h>"),
    ("sim/gpu/a.h", '  #  include "pipe/p_state.h"'),
    ("sim/gpu/a.c", '#include "driver/compiler/abi.h"'),
    ("sim/gpu/a.c", '#include "src/driver/compiler/abi.h"'),
    ("sim/gpu/a.c", '#include "../../driver/device/device.h"'),
    ("sim/gpu/a.c", "#include <driver/device/device.h>"),
    ("sim/gpu/a.c", "#include SOME_HEADER"),
    ("isa/a.h", '#include "driver/compiler/abi.h"'),
    ("sim/gpu/a.c", '#include "util/list.h"'),
    ("driver/gallium/a.c", '#include "sim/memory.h"'),
    ("driver/runtime/a.c", '#include "driver/gallium/context.h"'),
    ("driver/runtime/a.c", '#include "pipe/p_context.h"'),
    ("driver/compiler/a.c", '#include "driver/runtime/pass.h"'),
    ("driver/compiler/a.c", '#include "driver/device/device.h"'),
    ("driver/device/a.c", '#include "nir.h"'),
    ("driver/runtime/a.c", '#include "util/u_blitter.h"'),
    ("kernel/core/a.c", '#include "kernel/shim/shim.h"'),
])
def test_refuses(tmp_path, source, line):
    result = check(tmp_path, source, line)
    assert result.returncode == 1
    assert f"{source}:1: " in result.stderr


@pytest.mark.parametrize("line", [
    "#include <string.h>", '#include "isa/isa.h"', '#include "../memory.h"',
    '#include "hw/packets.h"'])
def test_accepts(tmp_path, line):
    assert check(tmp_path, "sim/gpu/a.c", line).returncode == 0
