"""An X server of one's own, for tests and benchmarks."""

import os
import subprocess
from contextlib import contextmanager
from typing import Iterator


@contextmanager
def xvfb(depth: int = 24) -> Iterator[str]:
    """Starts Xvfb on a free display, and gives the display's name."""
    reader, writer = os.pipe()
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", str(writer), "-nolisten", "tcp", "-noreset",
         "-screen", "0", f"1400x900x{depth}"], pass_fds=[writer], stderr=subprocess.DEVNULL)
    os.close(writer)
    try:
        with os.fdopen(reader) as pipe:
            number = pipe.readline().strip()
        if not number:
            raise RuntimeError("Xvfb did not start")
        yield f":{number}"
    finally:
        server.terminate()
        server.wait()
