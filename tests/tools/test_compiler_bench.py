"""The compiler's benchmarks, as far as they do not depend on time."""

from argparse import Namespace
from statistics import geometric_mean

from bench import compiler, shader_statistics
from bench.measure import Bench


def bench_of(quince_path):
    return Bench(Namespace(stage=quince_path.parent.parent, runs=1), None, None, "")


def test_code_is_about_as_small_as_apples(quince_path, with_gl, vectors):
    ratios = sorted(row.ratio for row in compiler.code_size(bench_of(quince_path)).rows)
    # The best ratio is for a loop that Apple unrolls, and would hide a loss elsewhere.
    assert len(ratios) > 60 and geometric_mean(ratios[1:]) <= 1.05


def test_each_part_of_a_compilation_is_timed(quince_path, with_gl):
    times, = compiler.median_times(bench_of(quince_path), [compiler.CORPUS / "plain.frag"])
    assert set(times) == {"glsl", "quince"}


def test_two_builds_are_compared_file_by_file(capsys):
    before = {"a.frag": {"bytes": 100}, "b.frag": {"bytes": 60}, "c.frag": {"bytes": 40}}
    after = {"a.frag": {"bytes": 70}, "b.frag": {"bytes": 70}, "c.frag": {"bytes": 40}}
    shader_statistics.print_comparison(shader_statistics.compare(before, after))
    assert capsys.readouterr().out == ("bytes: 200 -> 180 (-10.0%), 1 helped, 1 hurt\n"
                                       "    60 -> 70  b.frag\n")
