"""Debian's glmark2-es2 and glmark2, unmodified."""

import re

import pytest


@pytest.mark.parametrize("options", [[], ["--off-screen"]])
def test_completes_every_default_scene(quince, with_gl, display, options):
    result = quince("run", "--", "glmark2-es2", "--size=200x150", "--benchmark=:nframes=2",
                    *options, env={"DISPLAY": display})
    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(r"GL_RENDERER: +Quince G16G \(simulator\)", result.stdout)
    scenes = re.findall(r"^\[.*", result.stdout, re.M)
    assert len(scenes) == 33
    assert [scene for scene in scenes if "FPS" not in scene] == []


@pytest.mark.parametrize("program", ["glmark2-es2", "glmark2"])
def test_validates(quince, with_gl, display, program):
    result = quince("run", "--", program, "--validate", env={"DISPLAY": display})
    assert (result.returncode, result.stderr) == (0, "")
    assert "Validation: Failure" not in result.stdout
    assert result.stdout.count("Validation: Success") == 27
