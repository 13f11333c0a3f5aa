"""Runs the Vulkan scenes in every way that the stack can run, and counts their commands."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from PIL import Image

from tools import renderer

SCENES_PROGRAM = (Path(os.environ.get("QUINCE_OBJECTS", "build/objects")).resolve()
                  / "tests/vulkan/vulkan-tests")
COMMAND = (*renderer.vulkan_loader(), SCENES_PROGRAM)
SCENES = [name for source in sorted(Path(__file__).parent.glob("test_*.c"))
          for name in re.findall(r"VULKAN_TEST\((\w+)", source.read_text())]
UNCHECKED = {"NO_VALIDATION": "1"}
ENDLESS = "an_endless_shader_loses_the_device_and_a_new_one_works"


def digests(result):
    """Of the scenes that passed."""
    return dict(re.findall(r"^digest (\w+) (\w+)$", result.stdout, re.MULTILINE))


@pytest.fixture(scope="module")
def draw(quince, with_gl):
    """draw(scene) needs it to pass; draw("*", ...) only runs them all."""
    def run(scene, *arguments, launcher=("run",), provokes=(), cwd=None, **environment):
        result = quince(*launcher, "--", *COMMAND, scene, *arguments, env=environment, cwd=cwd,
                        provokes=provokes)
        assert scene == "*" or result.returncode == 0 and scene in digests(result), result.stderr
        return result

    return run


@pytest.fixture(scope="module")
def reference(draw):
    return draw("*", QUINCE_THREADS="2")


@pytest.mark.parametrize("scene", SCENES)
def test_scene(reference, scene):
    assert scene in digests(reference), reference.stderr


def test_no_scene_troubles_the_simulator_or_the_validation_layer(reference):
    assert reference.returncode == 0 and not re.search("quince:|validation:", reference.stderr)


@pytest.mark.parametrize("setting", [
    "QUINCE_THREADS=1", "QUINCE_DEBUG=interp", "QUINCE_DEBUG=jit", "QUINCE_DEBUG=spill",
    "QUINCE_DEBUG=partial", "QUINCE_DEBUG=sync", "QUINCE_DEBUG=tilespill",
    "QUINCE_DEBUG=shortpass", "QUINCE_DEBUG=gpucopy", "QUINCE_DEBUG=split"])
def test_every_mode_gives_the_same_bits(draw, reference, setting):
    result = draw("*", "--light", **UNCHECKED, **dict([setting.split("=")]))
    assert result.returncode == 0 and "quince:" not in result.stderr, result.stderr
    assert digests(result) and digests(result).items() <= digests(reference).items()


@pytest.mark.parametrize("scene, environment", [
    ("the_validation_layer_is_listening", {}),
    ("discarded_attachments_never_leave_the_tile", {}),
    ("a_saved_cache_spares_a_new_device_the_compiler", {"QUINCE_DEBUG": "nocache"}),
    ("plain_and_arrayed_views_mix", UNCHECKED | {"ENGINE": "vkd3d"}),
    ("occlusion_queries_overlap", UNCHECKED),
    ("each_failed_allocation_is_an_error_and_leaks_nothing", UNCHECKED),
    ("recording_without_memory_is_an_error_and_all_comes_back",
     UNCHECKED | {"QUINCE_DEBUG": "lowmem"})])
def test_scene_in_its_own_process(draw, scene, environment):
    draw(scene, **environment)


def test_the_fault_info_is_the_simulators_report(draw):
    result = draw(ENDLESS, provokes=["job-stopped"])
    fault = re.search(r"^fault: (.*)", result.stdout, re.MULTILINE)[1]
    assert "timeout" in fault and fault in result.stderr


@pytest.mark.parametrize("scene, commands", [
    ("one_rectangle", ["render"]),
    ("clears_cost_no_command_of_their_own", ["render"]),
    ("a_clear_stays_within_the_render_area", ["render"]),
    ("a_resolve_ends_its_own_pass", ["render"]),
    ("a_local_read_stays_in_the_tile", ["render"]),
    ("subpasses_share_one_command", ["render"]),
    ("a_suspended_pass_is_resumed", ["render"]),
    ("secondary_command_buffers_join_their_pass", ["render"]),
    ("views_are_drawn_in_one_command", ["render"]),
    ("blending_masks_and_logic_change_between_draws", ["render"]),
    ("a_pass_samples_what_the_last_one_drew", ["render", "render"]),
    ("conditions_that_the_gpu_wrote_choose_draws_within_a_pass", ["compute", "render"]),
    ("dependent_dispatches_and_copies_share_a_stream", ["compute"]),
    ("command_buffers_of_one_submission_share_a_stream", ["compute"]),
    ("a_dispatch_sizes_the_next", ["compute"])])
def test_a_scene_makes_no_more_commands_than_it_needs(quince, draw, tmp_path, scene, commands):
    trace = tmp_path / "scene.qtrace"
    draw(scene, launcher=("capture", "-o", trace), **UNCHECKED)
    listing = json.loads(quince("decode", "--list", "--json", trace).stdout)
    assert [kind for submission in listing["submissions"]
            for kind in re.findall("compute|render", submission["commands"])] == commands


def test_a_trace_replays_decodes_and_reduces_to_the_same_picture(quince, draw, tmp_path):
    whole, small = tmp_path / "whole.qtrace", tmp_path / "small.qtrace"
    draw("a_pass_samples_what_the_last_one_drew", launcher=("capture", "-o", whole), **UNCHECKED)
    tree = quince("decode", whole)
    assert tree.returncode == 0 and "draw 0" in tree.stdout and "!!" not in tree.stdout
    assert quince("reduce", whole, "-o", small, "--skip=words").returncode == 0
    assert small.stat().st_size < whole.stat().st_size
    for trace in whole, small:
        assert quince("replay", trace, "--png", trace.with_suffix("")).returncode == 0
        picture = Image.open(max(trace.with_suffix("").iterdir())).convert("RGB")
        assert [picture.getpixel((0, y)) for y in (0, 63)] == [(0, 255, 0), (255, 0, 0)]


@pytest.mark.parametrize("scene", ["a_fragment_shader_casts_a_shadow",
                                   "a_ray_pipeline_runs_every_kind_of_shader"])
def test_traced_rays_replay_with_no_difference(quince, draw, tmp_path, scene):
    trace = tmp_path / "rays.qtrace"
    draw(scene, launcher=("capture", "-o", trace), **UNCHECKED)
    result = quince("replay", trace)
    assert result.returncode == 0 and "no difference" in result.stdout.lower(), result.stdout


def test_no_variable_leads_to_another_driver(draw):
    try:
        other = str(renderer.lavapipe().tree)
    except renderer.ToolError as error:
        pytest.skip(str(error))
    draw("one_rectangle", VK_DRIVER_FILES=other, VK_ICD_FILENAMES=other, VK_ADD_DRIVER_FILES=other,
         VK_LOADER_DRIVERS_SELECT="lavapipe*", VK_LOADER_DRIVERS_DISABLE="vulkan-icd*")


def test_x11(draw, display):
    draw("the_x_server_receives_the_picture_at_each_size", DISPLAY=display)


def test_wayland(draw, tmp_path):
    settings = {"XDG_RUNTIME_DIR": str(tmp_path), "WAYLAND_DISPLAY": "quince"}
    (tmp_path / "weston.ini").write_text("[shell]\nstartup-animation=none\n")
    with subprocess.Popen(
            ["weston", "--backend=headless-backend.so", "--use-pixman", "--socket=quince",
             "--debug", f"--config={tmp_path / 'weston.ini'}"],
            env=os.environ | settings) as weston:
        try:
            while not (tmp_path / "quince").exists() and weston.poll() is None:
                time.sleep(0.1)
            draw("a_wayland_compositor_receives_the_picture", cwd=tmp_path, **settings)
        finally:
            weston.terminate()
    (screenshot,) = tmp_path.glob("wayland-screenshot*.png")
    counts = {colour: n for n, colour in Image.open(screenshot).convert("RGB").getcolors(1 << 24)}
    assert (counts.get((0, 255, 0)), counts.get((0, 0, 255))) == (64 * 32, 64 * 32)


@pytest.mark.skipif("libasan" in os.environ.get("LD_PRELOAD", ""),
                    reason="a sanitizer's library must be loaded first")
def test_dma_bufs_and_sync_files_on_a_render_node(draw, quince_path):
    on_node = ("run", "--render-node", "--", quince_path, "run", "--device=/dev/dri/renderD128")
    draw("a_picture_passes_to_another_device_with_each_modifier", launcher=on_node)
    draw("a_picture_passes_to_opengl_and_back", launcher=on_node)
