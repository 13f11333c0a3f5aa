"""The OpenGL and EGL must-pass lists of the Khronos suite, run through its `glcts` program."""

import re
from pathlib import Path

from tools.conformance.deqp import Deqp, find_program
from tools.conformance.results import Result
from tools.conformance.runner import GlSuite
from tools.renderer import Renderer

LARGE = ("--deqp-surface-width=256", "--deqp-surface-height=256")
SMALL = ("--deqp-surface-width=64", "--deqp-surface-height=64", "--deqp-base-seed=1")
CONFIG = "--deqp-gl-config-name="
USUAL = CONFIG + "rgba8888d24s8ms0"

# The list under gl_cts/data/mustpass, and the options that its mustpass.xml gives.
LISTS = {
    "gles2": ("gles/aosp_mustpass/main/gles2-main.txt", (*LARGE, USUAL)),
    "gles3": ("gles/aosp_mustpass/main/gles3-main.txt", (*LARGE, USUAL)),
    "gles3-multisample": ("gles/aosp_mustpass/main/gles3-multisample.txt",
                          (*LARGE, CONFIG + "rgba8888d24s8ms4")),
    "gles3-565": ("gles/aosp_mustpass/main/gles3-565-no-depth-no-stencil.txt",
                  (*LARGE, CONFIG + "rgb565d0s0ms0")),
    "gles31": ("gles/aosp_mustpass/main/gles31-main.txt", (*LARGE, USUAL)),
    "gles31-multisample": ("gles/aosp_mustpass/main/gles31-multisample.txt",
                           (*LARGE, CONFIG + "rgba8888d24s8ms4")),
    "gles31-565": ("gles/aosp_mustpass/main/gles31-565-no-depth-no-stencil.txt",
                   (*LARGE, CONFIG + "rgb565d0s0ms0")),
    "khr-gles2": ("gles/khronos_mustpass/main/gles2-khr-main.txt", (*SMALL, USUAL)),
    "khr-gles3": ("gles/khronos_mustpass/main/gles3-khr-main.txt", (*SMALL, USUAL)),
    "khr-gles31": ("gles/khronos_mustpass/main/gles31-khr-main.txt", (*SMALL, USUAL)),
    "khr-gles32": ("gles/khronos_mustpass/main/gles32-khr-main.txt", (*SMALL, USUAL)),
    "khr-glesext": ("gles/khronos_mustpass/main/gles32-khr-glesext.txt", (*SMALL, USUAL)),
    "khr-gl33": ("gl/khronos_mustpass/main/gl33-main.txt", (*SMALL, USUAL)),
    "khr-gl46": ("gl/khronos_mustpass/main/gl46-main.txt", (*SMALL, USUAL)),
    "egl": ("egl/aosp_mustpass/main/egl-main.txt", (*LARGE, USUAL)),
}

RENDERER = re.compile(r'#sessionInfo renderer "(.*)"')


class KhronosSuite(GlSuite):
    batch_size = 200

    def __init__(self, name: str, cts: Path) -> None:
        listing, options = LISTS[name]
        program = find_program(cts, "external/openglcts/modules", "glcts")
        super().__init__(name, (program.parent / "gl_cts/data/mustpass" / listing).read_text(
            encoding="utf-8-sig").split())
        self.screen_depth = 16 if name.endswith("-565") else 24
        self._deqp = Deqp(name, program, (*options, "--deqp-shadercache=disable",
                                          "--deqp-terminate-on-device-lost=disable"))

    def device_name(self, on: Renderer, environment: dict[str, str], patience_s: float) -> str:
        return self._deqp.ask(on, "dEQP-GLES2.info.renderer", environment, patience_s, RENDERER)[1]

    def run(self, on: Renderer, cases: list[str], environment: dict[str, str], patience_s: float,
            log: Path | None = None) -> list[Result]:
        return self._deqp.run(on, cases, environment, patience_s, log)
