"""Runs the scenes that exhaust memory or count submissions, each in a process of its own."""

import os
import re
from pathlib import Path

import pytest

SCENES = Path(os.environ.get("QUINCE_OBJECTS", "build/objects")).resolve() / "tests/gl/gl-tests"


def draw(quince, scene, flags=""):
    result = quince("run", "--", SCENES, scene, env={"QUINCE_DEBUG": flags})
    assert result.returncode == 0 and f"digest {scene} " in result.stdout, result.stderr
    return result


@pytest.mark.parametrize("scene", [
    "small_buffers_and_textures_share_pages", "eight_gibibytes_of_buffers_are_drawn_from",
    "a_pass_lets_go_of_deleted_buffers", "a_pass_does_not_gather_uniforms_without_end",
    "any_number_of_timer_queries_can_be_live",
    "fifty_million_triangles_take_less_than_a_gibibyte"])
def test_with_ample_memory(quince, with_gl, scene):
    draw(quince, scene)


@pytest.mark.parametrize("scene", [
    "a_draw_is_kept_when_memory_has_run_out", "an_allocation_waits_for_what_a_pass_holds",
    "a_draw_that_finds_no_memory_is_recorded_again", "a_pass_lets_go_of_deleted_buffers",
    "more_programs_than_the_arena_has_entries", "a_query_keeps_little_of_its_pass"])
def test_with_little_memory(quince, with_gl, scene):
    draw(quince, scene, "lowmem")


@pytest.fixture
def requests(quince, quince_path, with_gl):
    """requests(scene) lists what the driver asks of a GPU that never ends a job by itself."""
    def run(scene):
        result = quince("run", "--", "env", f"QUINCE_SIM_LIBRARY={SCENES.parent}/libslow-shim.so",
                        f"REAL_SIM_LIBRARY={quince_path.parents[1]}/lib/quince/libquince-sim.so",
                        SCENES, scene)
        assert result.returncode == 0 and f"digest {scene} " in result.stdout, result.stderr
        return re.findall(r"^gpu: (\w+)$", result.stdout, re.MULTILINE)
    return run


def passes(requests):
    return [request for request in requests if request in ("render", "overlapping")]


def test_a_pass_overlaps_only_those_that_it_shares_nothing_with(requests):
    made = passes(requests("five_passes_of_which_two_depend_on_others"))
    assert made[-5:] == ["overlapping", "overlapping", "overlapping", "render", "render"]


def test_a_pass_ends_after_many_vertices(requests):
    # One clears the first framebuffer. The third draw opens another.
    assert len(passes(requests("passes_of_many_vertices"))) == 3


def test_changes_to_a_small_buffer_do_not_end_the_pass(requests):
    assert len(passes(requests("a_small_buffer_changed_in_every_way_between_draws"))) == 1


@pytest.mark.parametrize("scene", [
    "busy_buffers_are_copied_at_every_alignment", "a_large_texture_changed_between_draws",
    "a_mapping_of_a_busy_buffer_keeps_the_bytes_that_it_leaves_alone",
    "compressed_blocks_are_copied_from_a_busy_texture"])
def test_the_gpu_changes_a_busy_resource_and_only_reading_it_waits(requests, scene):
    made = requests(scene)
    assert "compute" in made and "compute" not in made[made.index("wait"):]
