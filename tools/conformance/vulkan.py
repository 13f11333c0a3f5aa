"""The Vulkan tests of the Khronos suite, run through its `deqp-vk` program."""

import fcntl
import itertools
import os
import re
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from tools import renderer
from tools.conformance.deqp import Deqp, find_program
from tools.conformance.results import Result
from tools.conformance.selection import Selection
from tools.conformance.vulkan_list import CaseList, group_of
from tools.renderer import Renderer, ToolError

NAME = "vk"
# All cases share one device, so after its loss the rest need a new process.
OPTIONS = ("--deqp-terminate-on-device-lost=enable", "--deqp-shadercache-truncate=disable",
           "--deqp-log-decompiled-spirv=disable", "--deqp-log-empty-loginfo=disable")
VERSIONS = re.compile(r'#sessionInfo deviceName "?([^"\n]*).*?deviceVersion: (\d+\.\d+)'
                      r'.*?usedApiVersion: (\d+\.\d+)', re.S)
SHADER_HEADER_B = 8  # a record of the suite's shader cache starts with its size and a hash


@contextmanager
def shader_cache(folder: Path, group: str) -> Iterator[Path]:
    """Lends a file in which the suite keeps its SPIR-V. The suite lets only one process at a time
    write it, and cannot read past a record that a killed one left unfinished."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in itertools.count():
        path = folder / f"{group}.{number}"
        with path.open("a+b") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            whole, size = 0, path.stat().st_size
            while (SHADER_HEADER_B <= (record := int.from_bytes(os.pread(file.fileno(), 4, whole),
                                                                "little")) <= size - whole):
                whole += record
            file.truncate(whole)
            yield path
            return


class VulkanSuite:
    name = NAME
    batch_size = 2000
    screen_depth = 24

    def __init__(self, cts: Path, output: Path, peer_manifest: Path | None) -> None:
        self._program = find_program(cts, "external/vulkancts/modules/vulkan", "deqp-vk")
        self._peer_manifest = peer_manifest
        built = self._program.stat()
        self._cache = output.resolve() / f"deqp-vk-{built.st_size:x}-{int(built.st_mtime):x}"
        self._list = CaseList([*renderer.vulkan_loader(), str(self._program)],
                              self._program.parent, self._cache / "cases")
        self.size = sum(self._list.sizes.values())

    def select(self, selection: Selection) -> list[str]:
        return self._list.select(selection)

    def is_fair(self, selection: Selection) -> bool:
        return selection.uniform and not selection.is_by_name

    def batch_of(self, case: str) -> str:
        """The suite builds the tree of a group whenever a process enters it."""
        return group_of(case)

    def peer(self) -> Renderer:
        return renderer.lavapipe(self._peer_manifest)

    def _deqp(self, *options: str) -> Deqp:
        return Deqp(NAME, self._program, (*OPTIONS, *options), renderer.vulkan_loader())

    def device_name(self, on: Renderer, environment: dict[str, str], patience_s: float) -> str:
        name, offered, used = self._deqp("--deqp-shadercache=disable").ask(
            on, "dEQP-VK.api.version_check.version", environment, patience_s, VERSIONS).groups()
        if used != offered:
            raise ToolError(f"the loader would have the suite test Vulkan {used}, not {offered}: "
                            "run tools/setup/vulkan")
        return name

    def run(self, on: Renderer, cases: list[str], environment: dict[str, str], patience_s: float,
            log: Path | None = None) -> list[Result]:
        with shader_cache(self._cache / "shaders", group_of(cases[0])) as shaders:
            return self._deqp(f"--deqp-shadercache-filename={shaders}").run(
                on, cases, environment, patience_s, log)
