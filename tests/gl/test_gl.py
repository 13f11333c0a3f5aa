"""Runs the OpenGL ES scenes in every way that the stack can run, and draws to real windows."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(os.environ.get("QUINCE_OBJECTS", "build/objects")).resolve() / "tests/gl"
SCENES = [name for source in sorted(Path(__file__).parent.glob("test_*.c"))
          for name in re.findall(r"(?:GL_TEST\(|REGISTERED_TEST\((?=\w+, TEST_HEAVY))(\w+)",
                                 source.read_text())]


def draw_scenes(quince, *arguments, provokes=(), **environment):
    return quince("run", "--", PROGRAMS / "gl-tests", *arguments, env=environment,
                  provokes=provokes)


def digests(result):
    """Of the scenes that passed."""
    return dict(re.findall(r"^digest (\w+) (\w+)$", result.stdout, re.MULTILINE))


@pytest.fixture(scope="module")
def reference(quince, with_gl):
    return draw_scenes(quince, QUINCE_THREADS="2")


@pytest.mark.parametrize("scene", SCENES)
def test_scene(reference, scene):
    assert scene in digests(reference), reference.stderr


def test_no_scene_breaks_a_rule_of_the_simulator(reference):
    assert "quince:" not in reference.stderr


@pytest.mark.parametrize("setting", [
    "QUINCE_THREADS=1", "QUINCE_DEBUG=interp", "QUINCE_DEBUG=jit", "QUINCE_DEBUG=spill",
    "QUINCE_DEBUG=partial", "QUINCE_DEBUG=sync", "QUINCE_DEBUG=tilespill",
    "QUINCE_DEBUG=shortpass", "QUINCE_DEBUG=gpucopy", "QUINCE_DEBUG=split",
    "QUINCE_DEBUG=proven", "QUINCE_DEBUG=public"])
def test_every_mode_gives_the_same_bits(quince, reference, setting):
    result = draw_scenes(quince, "--light", **dict([setting.split("=")]))
    assert result.returncode == 0 and "quince:" not in result.stderr, result.stderr
    assert digests(result) and digests(result).items() <= digests(reference).items()


def test_the_same_bits_come_if_assumptions_of_the_simulator_are_false(quince, reference):
    result = draw_scenes(quince, "--light",
                         QUINCE_SIM_ALTER="empty-draw,export-alpha,record-placement")
    assert result.returncode == 0, result.stderr
    assert digests(result) and digests(result).items() <= digests(reference).items()


def test_the_scenes_are_right_under_a_narrow_guard_band(quince, with_gl):
    """Clipping moves the last bits of what is interpolated, so the digests may differ."""
    result = draw_scenes(quince, "--light", QUINCE_SIM_ALTER="guard-band")
    assert result.returncode == 0 and digests(result), result.stderr


def submitted_commands(quince, tmp_path, scene, **environment):
    """The kinds of command in each submission that a scene makes."""
    trace = tmp_path / "scene.qtrace"
    result = quince("capture", "-o", trace, "--", PROGRAMS / "gl-tests", scene, env=environment)
    assert result.returncode == 0 and scene in digests(result), result.stderr
    listing = json.loads(quince("decode", "--list", "--json", trace).stdout)
    return ["+".join(re.findall("compute|render", submission["commands"]))
            for submission in listing["submissions"]]


# The CPU can wait only for what it has submitted, so a wait for a draw would show here too.
@pytest.mark.parametrize("scene, commands", [
    ("a_buffer_rewritten_between_draws", ["render"]),
    ("a_texture_rewritten_between_draws", ["render"]),
    ("indirect_arguments_rewritten_between_draws", ["render"]),
    ("indirect_arguments_from_a_compute_shader", ["compute", "render"]),
    ("a_shader_fetches_what_earlier_draws_left_in_the_tile", ["render"]),
    ("a_condition_that_need_not_wait", ["render"]),
    ("line_stipple_begins_again_with_each_strip_and_instance", ["compute+render"]),
    ("xfb_vertices_are_drawn_without_a_read_back", ["compute", "compute+render"]),
    ("a_barrier_does_not_split_a_pass_that_writes_no_memory", ["render", "compute"]),
    ("a_barrier_lets_a_draw_load_what_its_pass_has_drawn", ["render", "render", "render"])])
def test_a_scene_makes_no_more_submissions_than_it_needs(quince, with_gl, tmp_path, scene,
                                                         commands):
    assert submitted_commands(quince, tmp_path, scene) == commands


def test_only_its_size_ends_a_pass_of_many_draws(quince, with_gl, tmp_path):
    assert len(submitted_commands(quince, tmp_path, "a_hundred_thousand_draws_in_one_pass")) <= 3


def test_the_flag_that_forces_splitting_does(quince, with_gl, tmp_path):
    scene = "line_stipple_begins_again_with_each_strip_and_instance"
    assert len(submitted_commands(quince, tmp_path, scene, QUINCE_DEBUG="split")) > 3


def test_a_large_draw_is_split_further_when_memory_is_short(quince, with_gl, reference):
    scene = "a_split_strip_keeps_its_winding_order_and_ids"
    result = draw_scenes(quince, scene, QUINCE_DEBUG="lowmem")
    assert digests(result) == {scene: digests(reference)[scene]}, result.stderr


def test_a_failed_job_is_explained_and_survived(quince, with_gl):
    result = draw_scenes(quince, "an_endless_shader_loses_only_its_own_context",
                         provokes=["job-stopped"])
    assert result.returncode == 0 and "timeout" in result.stderr, result.stderr


def test_shaders_are_kept_on_disk_and_damage_there_is_survived(quince, with_gl, tmp_path):
    def count_compiles():
        result = draw_scenes(quince, "one_triangle", XDG_CACHE_HOME=str(tmp_path),
                             QUINCE_DEBUG="perf")
        assert "one_triangle" in digests(result), result.stderr
        return result.stderr.count("perf: compiling")

    def entries():
        return {path: path.stat().st_size
                for path in filter(Path.is_file, tmp_path.glob("mesa_shader_cache*/*/*"))}

    assert count_compiles() > 0
    written = entries()
    assert written and count_compiles() == 0 and entries() == written
    for path in written:
        contents = path.read_bytes()
        path.write_bytes(contents[:64] + bytes(byte ^ 1 for byte in contents[64:]))
    assert count_compiles() > 0


def test_the_disk_cache_lets_no_refused_shader_link(quince, with_gl, tmp_path):
    scene = "local_arrays_are_limited_when_linking"
    for _ in range(2):
        result = draw_scenes(quince, scene, XDG_CACHE_HOME=str(tmp_path))
        assert scene in digests(result), result.stderr
        assert list(tmp_path.glob("mesa_shader_cache*/*/*"))


def test_each_shader_is_compiled_once_whatever_the_state(quince, with_gl):
    scene = "three_shaders_serve_many_states"
    result = draw_scenes(quince, scene, MESA_SHADER_CACHE_DISABLE="true", QUINCE_DEBUG="perf")
    assert scene in digests(result), result.stderr
    compiled = re.findall(r"perf: \w+ a (vertex|fragment|prolog)", result.stderr)
    # The draw that closes each pass has one shader of each stage.
    assert (compiled.count("vertex"), compiled.count("fragment")) == (1 + 1, 2 + 1)
    assert compiled.count("prolog") >= 8


@pytest.mark.parametrize("samples", [0, 4])
@pytest.mark.parametrize("interface", ["egl", "glx", "shared-glx"])
def test_the_x_server_receives_the_picture(quince, with_gl, display, interface, samples):
    if samples and "glx" in interface and "multiSample=4" not in subprocess.check_output(
            ["glxinfo", "-v", "-display", display], text=True):
        pytest.skip("this X server has no multisampled GLX configuration, for any driver")
    result = quince("run", "--", PROGRAMS / "show-window", interface, samples,
                    env={"DISPLAY": display})
    assert result.stdout.splitlines() == [
        "Quince G16G (simulator)", "0000ff 0000ff", "00ff00 0000ff"], result.stderr


def test_glx_offers_the_versions_that_egl_does(quince, with_gl, display):
    result = quince("run", "--", "glxinfo", "-B", env={"DISPLAY": display})
    versions = re.findall(r"OpenGL (?:\w+ profile )?version string: (.*) Mesa", result.stdout)
    assert versions == ["4.6 (Core Profile)", "4.6 (Compatibility Profile)", "OpenGL ES 3.2"]
