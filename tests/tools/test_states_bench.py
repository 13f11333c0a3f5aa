"""The benchmark of new states, as far as it does not depend on time."""

from argparse import Namespace
from dataclasses import replace

from bench import compiler, states
from bench.measure import Bench
from tools import renderer


def test_the_long_shaders_have_2000_instructions(quince_path, with_gl, tmp_path):
    paths = [tmp_path / "long.vert", tmp_path / "long.frag"]
    paths[0].write_text(states.vertex_shader(states.STEPS))
    paths[1].write_text(states.fragment_shader(states.STEPS))
    for report in compiler.compile_files(quince_path.parent.parent, paths):
        assert 1950 <= report["statistics"]["instructions"] <= 2050


def test_each_change_is_measured_with_and_without_the_simulator(quince_path, with_gl):
    stage = quince_path.parent.parent
    bench = Bench(Namespace(stage=stage, runs=1), renderer.quince(stage), None, "")
    for change in states.CHANGES:
        short = replace(change, vertex=states.vertex_shader(1), fragment=states.fragment_shader(1))
        for with_simulator in (False, True):
            row = states.measure(bench, short, with_simulator)
            assert row.ours > 0 and row.theirs > 0
