"""One run of an application on a display of its own: its output, its window and its memory."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from PIL import Image, ImageChops, ImageGrab

from tools.apps.programs import Mode, Program, Setting
from tools.apps.server import serve_page
from tools.renderer import Renderer, ToolError
from tools.xvfb import xvfb

PATIENCE_S = 400
GLANCE_S = 4
ENDING_S = 20
NOTICEABLE = 16  # of 255, in any channel
STILL_GLANCES = 3
# For a program that goes frame by frame.
FRAMES_TO_SETTLE = 40
FRAMES_TO_RESIZE = 4


def changed_share(first: Image.Image, second: Image.Image) -> float:
    """The share of pixels that differ noticeably."""
    if first.size != second.size:
        return 1.0
    red, green, blue = ImageChops.difference(first, second).split()
    by_error = ImageChops.lighter(ImageChops.lighter(red, green), blue).histogram()
    return float(sum(by_error[NOTICEABLE:]) / sum(by_error))


@dataclass(frozen=True)
class Session:
    program: Program
    child: "subprocess.Popen[bytes]"
    display: str
    log: Path
    frames_file: Path | None

    def output(self) -> str:
        """All that it has printed. Raises if it has ended."""
        text = self.log.read_text(errors="replace")
        if self.child.poll() is not None:
            raise ToolError(f"it ended with status {self.child.returncode}; see {self.log}")
        return text

    def _glances(self, awaited: str) -> Iterator[None]:
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            yield
            time.sleep(GLANCE_S)
        raise ToolError(f"waited in vain for {awaited}; see {self.log}")

    def wait_for(self, pattern: str) -> re.Match[str]:
        matches = (re.search(pattern, self.output()) for _ in self._glances(repr(pattern)))
        return next(filter(None, matches))

    def step(self, frames: int) -> None:
        """Lets a program that goes frame by frame draw so many more. Others run freely."""
        if self.frames_file:
            last = int(self.frames_file.read_text()) + frames
            self.frames_file.write_text(str(last))
            self.wait_for(f"holding at frame {last}\n")

    def _xdotool(self, *words: str) -> str:
        return subprocess.run(["xdotool", *words], env=dict(os.environ, DISPLAY=self.display),
                              capture_output=True, text=True, check=False).stdout

    def _on_window(self, command: str, *words: str) -> str:
        """Some Vulkan programs give their windows no class, so it takes the root's topmost."""
        search = ("search", "--onlyvisible")
        found = (self._xdotool(*search, "--maxdepth=1", "--name", "").split()[:0:-1]
                 if self.program.tree else
                 self._xdotool(*search, "--class", self.program.name).split())
        return self._xdotool(*command.split(), found[0], *words) if found else ""

    def resize(self, width_px: int, height_px: int) -> None:
        self._on_window("windowsize", str(width_px), str(height_px))
        self.step(FRAMES_TO_RESIZE)

    def picture(self) -> Image.Image:
        """Of its window, or one black pixel if it has none."""
        place = re.search(r"X=(\d+)\nY=(\d+)\nWIDTH=(\d+)\nHEIGHT=(\d+)",
                          self._on_window("getwindowgeometry --shell"))
        x, y, width, height = map(int, place.groups()) if place else (0, 0, 1, 1)
        return ImageGrab.grab((x, y, x + width, y + height), xdisplay=self.display).convert("RGB")

    def still_picture(self) -> Image.Image:
        """Waits until the window shows more than a few colours, and has stopped changing."""
        last, still = self.picture(), 0
        for _ in self._glances("a still picture"):
            self.output()
            picture = self.picture()
            detailed = picture.getcolors(maxcolors=self.program.few_colours) is None
            calm = changed_share(last, picture) < self.program.still_share
            still = still + 1 if detailed and calm else 0
            last = picture
            if still == STILL_GLANCES:
                break
        return last

    def frame_rates(self) -> list[float]:
        """Mesa's own count, for each second so far of a timed run."""
        return [float(rate) for rate in re.findall(r"fps: ([\d.]+)\n", self.output())]

    def memory_MiB(self) -> float:
        """Resident, in all its processes."""
        sizes = subprocess.run(["ps", "-o", "rss=", "--sid", str(self.child.pid)],
                               capture_output=True, text=True, check=False).stdout
        return sum(map(int, sizes.split())) / 1024


def end_group(child: "subprocess.Popen[bytes]") -> None:
    """Asks first, so that it can write its caches. The launcher goes last, for its reports."""
    child.terminate()
    with suppress(subprocess.TimeoutExpired):
        child.wait(ENDING_S)
    members = subprocess.run(["ps", "-o", "pid=", "--sid", str(child.pid)], capture_output=True,
                             text=True, check=False).stdout
    for pid in set(map(int, members.split())) - {child.pid}:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    with suppress(subprocess.TimeoutExpired):
        child.wait(ENDING_S)
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


@contextmanager
def start(program: Program, on: Renderer, home: Path, log: Path,
          mode: Mode = Mode.STILL) -> Iterator[Session]:
    """Gives the session once the scene is there, and proved to be drawn by `on`. Raises at its
    end if any work was lost."""
    home.mkdir(mode=0o700, exist_ok=True)
    log.write_text("")
    reports = log.resolve().with_suffix(".reports.json")
    reports.unlink(missing_ok=True)
    with xvfb() as display, serve_page(log) as page, log.open("a") as output:
        launch = program.launch(Setting(home, page, mode, on.name != "Quince"))
        environment = dict(os.environ, DISPLAY=display, HOME=str(home), XDG_RUNTIME_DIR=str(home),
                           XDG_CACHE_HOME=str(home / "cache"), QUINCE_DEBUG="perf")
        environment.pop("WAYLAND_DISPLAY", None)
        if mode is Mode.TIMED:
            environment |= {"QUINCE_DEBUG": "", "LIBGL_SHOW_FPS": "1"}
        child = subprocess.Popen([*on.reporting_launcher(reports), *launch.command],
                                 stdout=output, stderr=output,
                                 env=environment | launch.environment, start_new_session=True)
        try:
            session = Session(program, child, display, log, launch.frames_file)
            for pattern in program.renderers:
                if on.name not in (name := session.wait_for(pattern)[1]):
                    raise ToolError(f"the renderer is {name!r}, not {on.name}; see {log}")
            session.wait_for(program.ready)
            session.step(FRAMES_TO_SETTLE)
            if program.opens_at_any_size:
                session.still_picture()
                session.resize(*program.sizes_px[-1])
            yield session
        finally:
            if launch.frames_file:
                launch.frames_file.write_text(str(sys.maxsize))  # so that it can end
            end_group(child)
            if losses := on.losses(reports):
                raise ToolError(f"it lost work: {losses}; see {log}")
