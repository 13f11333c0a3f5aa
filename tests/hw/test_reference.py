"""The reference pages follow the data, and the generators refuse data that is inconsistent."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HW = Path(__file__).resolve().parents[2] / "hw"


def reference(*arguments):
    return subprocess.run([sys.executable, "-B", HW / "gen/reference.py", *arguments],
                          capture_output=True, text=True, check=False)


def edited_copy(folder, name, old, new):
    data = shutil.copytree(HW, folder / "hw")
    text = (data / name).read_text()
    assert old in text
    (data / name).write_text(text.replace(old, new, 1))
    return data


def test_the_pages_are_current():
    result = reference("--check")
    assert result.returncode == 0, result.stderr


def test_a_weaker_mark_makes_the_pages_stale_and_becomes_an_assumption(tmp_path):
    data = edited_copy(tmp_path, "packets/vdm.toml", '"generate_primitive_id",',
                       '"generate_primitive_id", evidence = "I",')
    result = reference("--check", "--data", data)
    assert result.returncode == 1
    assert "assumptions.md" in result.stderr and "packets.md" in result.stderr

    assert reference("--data", data, "--output", tmp_path / "pages").returncode == 0
    assert "`generate_primitive_id` | I |" in (tmp_path / "pages/assumptions.md").read_text()


@pytest.mark.parametrize("old, new, message", [
    ('bits = "8:15", doc = "The same', 'bits = "7:15", doc = "The same', "overlaps output_words"),
    ('word = 5, bits = "6"', 'word = 7, bits = "6"', "lies outside the record"),
    ("fixed = 0x61c4", "fixed = 0x161c4", "does not fit"),
    ('type = "primitive"', 'type = "topology"', "unknown type topology"),
    ('evidence = "D"', 'evidence = "sure"', "evidence must be one of"),
    ('source = "gravity-mesa"', 'source = "hearsay"', "not in sources.toml"),
    ("shift = 6", "shfit = 6", "unknown key shfit"),
    ('"lines", value = 1', '"lines", value = 0', "two names have one value"),
])
def test_inconsistent_data_is_refused(tmp_path, old, new, message):
    result = reference("--check", "--data", edited_copy(tmp_path, "packets/vdm.toml", old, new))
    assert result.returncode == 2
    assert "vdm.toml" in result.stderr and message in result.stderr
