"""The demo, on Quince and on llvmpipe."""

import re
import subprocess

import pytest
from PIL import Image, ImageChops

from tools import renderer


@pytest.fixture(scope="module")
def draw(quince, quince_path, with_gl, tmp_path_factory):
    def run(*options, launcher=None, wrapper=(), **environment):
        picture = tmp_path_factory.mktemp("demo") / "frame.png"
        command = [*wrapper, quince_path.with_name("quince-demo"), "--frames=1",
                   f"--output={picture}", *options]
        result = (subprocess.run([*launcher, *command], capture_output=True, text=True, check=False)
                  if launcher else quince("run", "--", *command, env=environment))
        assert (result.returncode, result.stderr) == (0, "")
        assert "VUID" not in result.stdout
        assert int(re.search(r"(\d+) triangles at 1280x720", result.stdout)[1]) > 100_000
        return Image.open(picture).convert("RGB")

    return run


@pytest.fixture(scope="module")
def picture(draw):
    return draw("--off-screen", QUINCE_DEBUG="jit", QUINCE_THREADS="2")


def share_that_differs(first, second):
    red, green, blue = ImageChops.difference(first, second).split()
    pixels_by_error = ImageChops.lighter(ImageChops.lighter(red, green), blue).histogram()
    return sum(pixels_by_error[3:]) / (1280 * 720)


def assert_same_within_rounding(first, second):
    # A sample that rounds to the other side of a texel's or a triangle's edge differs by more.
    assert share_that_differs(first, second) < 0.001


def test_matches_llvmpipe_within_rounding(draw, picture):
    try:
        peer = renderer.llvmpipe()
    except renderer.ToolError as error:
        pytest.skip(str(error))
    assert_same_within_rounding(picture, draw("--off-screen", launcher=peer.launcher))


@pytest.mark.parametrize("debug, threads", [
    ("interp", "1"), ("jit", "1"), ("jit,avx2", "2"), ("partial", "2"), ("spill", "2")])
def test_every_path_gives_the_same_bits(draw, picture, debug, threads):
    other = draw("--off-screen", QUINCE_DEBUG=debug, QUINCE_THREADS=threads)
    assert other.tobytes() == picture.tobytes()


def test_draws_in_a_window(draw, picture, display):
    assert draw(DISPLAY=display).tobytes() == picture.tobytes()


def test_vulkan_draws_the_same_picture_off_screen_and_in_a_window(draw, picture, display):
    off_screen = draw("--vulkan", "--off-screen")
    assert_same_within_rounding(off_screen, picture)
    in_window = draw("--vulkan", DISPLAY=display, wrapper=renderer.vulkan_loader(),
                     VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation")
    assert in_window.tobytes() == off_screen.tobytes()


def test_traced_shadows_and_reflections_match_lavapipes(draw, picture):
    try:
        peer = renderer.lavapipe()
    except renderer.ToolError as error:
        pytest.skip(str(error))
    traced = draw("--rays", "--off-screen")
    theirs = draw("--rays", "--off-screen", launcher=peer.launcher,
                  wrapper=renderer.vulkan_loader())
    # lavapipe 25.0 loses some shadows, over 0.4% of the picture. 26.2 has them, as Quince does.
    assert share_that_differs(traced, theirs) < 0.006
    assert share_that_differs(traced, picture) > 0.1
