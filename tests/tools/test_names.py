"""One name means one thing: no tag of a struct, union or enum is defined twice."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def check(src):
    return subprocess.run([ROOT / "tools/check_names.py", src], capture_output=True, text=True,
                          check=False)


def test_the_tree():
    result = check(ROOT / "src")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("first, second, status", [
    (("driver/a.h", "struct qn_job {"), ("sim/b.h", "struct qn_job {"), 1),
    (("driver/a.c", "enum qn_kind {"), ("driver/b.c", "static const struct qn_kind {"), 1),
    (("isa/a.c", "struct rows QN_LIST_OF(int);"), ("tools/b.c", "union rows\n{"), 1),
    (("driver/a.h", "struct qn_job {"), ("sim/b.h", "struct qn_job;"), 0),
    (("driver/a.c", "struct state {"), ("driver/b.c", "struct state {"), 0),
])
def test_two_files(tmp_path, first, second, status):
    for name, text in first, second:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert check(tmp_path).returncode == status
