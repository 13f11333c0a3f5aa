"""Runs the scenes that measure or exhaust memory, each in a process of its own."""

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
    "any_number_of_timer_queries_can_be_live"])
def test_with_ample_memory(quince, with_gl, scene):
    draw(quince, scene)


@pytest.mark.parametrize("scene", [
    "a_draw_is_kept_when_memory_has_run_out", "an_allocation_waits_for_what_a_pass_holds",
    "a_draw_that_finds_no_memory_is_recorded_again", "a_pass_lets_go_of_deleted_buffers"])
def test_with_little_memory(quince, with_gl, scene):
    draw(quince, scene, "lowmem")


@pytest.mark.parametrize("scene", [
    "a_small_buffer_changed_in_every_way_between_draws",
    "a_large_buffer_changed_in_every_way_between_draws",
    "busy_buffers_are_copied_at_every_alignment", "a_large_texture_changed_between_draws"])
def test_changing_a_busy_resource_does_not_wait(quince, with_gl, scene):
    waits = re.findall(r"perf: waiting for the GPU: (.*)", draw(quince, scene, "perf").stderr)
    assert 1 <= len(waits) <= 2 and set(waits) == {"the CPU reads what it writes"}
