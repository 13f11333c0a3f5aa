"""quince decode, quince diff, and the pictures of quince replay."""

import json
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from tests.trace import records

RENDER = Path(__file__).with_name("version1-render.qtrace")


def nodes(tree, name=None):
    for node in tree.get("children", tree.get("submissions", [])):
        if name in (None, node["name"]) and "as_above" not in node:
            yield node
        yield from nodes(node, name)


def decoded(quince, path, *options):
    return json.loads(quince("decode", "--json", path, *options).stdout)


@pytest.fixture(scope="module")
def render(quince):
    return decoded(quince, RENDER)


@pytest.fixture
def patched(objects, tmp_path):
    """patched(node, offset, bytes) puts other bytes into an object of a copy of the render, or of
    another `trace`."""
    path = shutil.copy(RENDER, tmp_path / "patched")

    def patch(node, offset_B, data, trace=None):
        if trace:
            shutil.copy(trace, path)
        subprocess.run([objects / "tests/trace/patch-trace", path, path,
                        str(int(node["address"], 16) + offset_B)], input=data, check=True)
        return path

    return patch


def test_a_render_is_followed_down_to_its_data(render):
    """The trace is the first frame of docs/examples/rings.c."""
    assert render["problems"] == 0
    assert [draw["fields"] for draw in nodes(render, "vdm_draw")] == [
        {"primitive": "triangle_strip", "count": 4, "instances": 1, "first_vertex": 0}] * 4
    assert [scissor["fields"]["min_x"] for scissor in nodes(render, "scissor")] == [0, 32, 64, 96]
    target, = nodes(render, "pbe")
    assert (target["fields"]["width_px"], target["fields"]["channels"]) == (128, "8_8_8_8")
    corners, = nodes(render, "array")
    assert list(corners["fields"].values()) == [-1, -1, 1, -1, -1, 1, 1, 1]
    assert "jmp_any L1" in [line["text"] for line in nodes(render, "instruction")]


def test_a_compute_stream_is_followed(quince, captured):
    tree = decoded(quince, captured(8), "--submissions", 3)
    assert [grid["fields"]["grid[0]"] for grid in nodes(tree, "cdm_direct")] == [256] * 8
    assert len(list(nodes(tree, "shader"))) == 1 and len(list(nodes(tree, "written array"))) == 8


@pytest.mark.parametrize("name, offset_B, data, problem", [
    ("ppp_cull", 7, b"\x80", "unknown bits 0x80000000 in word 1"),
    ("vdm_draw", 1, b"\x02", "primitive has the unknown value 2"),
    ("vdm_vertex_state", 12, struct.pack("<I", 2**25), "it is not mapped"),
    ("vdm_terminate", 0, struct.pack("<II", 0x80000000, 0x4000000), "run in a circle"),
    ("vdm_terminate", 0, b"\xff" * 4, "no known block"),
    ("entry header", 8, b"\x01", "not the known ones"),
])
def test_what_is_wrong_is_pointed_out(quince, render, patched, name, offset_B, data, problem):
    path = patched(next(nodes(render, name)), offset_B, data)
    assert re.search(f"!! .*{problem}", quince("decode", path).stdout)
    assert "color=red" in quince("decode", "--dot", path).stdout


def test_stray_bytes_are_listed(quince, render, patched):
    end = next(nodes(render, "vdm_terminate"))
    runs = nodes(decoded(quince, patched(end, 1024, b"stray bytes!")), "run")
    assert (int(end["address"], 16) + 1024, 12) in [
        (int(run["address"], 16), run["bytes"]) for run in runs]


def test_every_edge_of_the_picture_joins_two_objects(quince):
    picture = quince("decode", "--dot", RENDER).stdout
    objects = set(re.findall(r'^  ("[^"]*") \[label', picture, re.M))
    edges = re.findall(r'^  ("[^"]*") -> ("[^"]*");', picture, re.M)
    assert len(edges) > len(objects) > 50
    assert {end for edge in edges for end in edge} == objects


@pytest.mark.parametrize("channels, number, pixel, colour", [
    (0x0b, 0, struct.pack("<H", 31 | 21 << 5), (255, 85, 0, 255)),  # 5_6_5
    (0x26, 0, struct.pack("<I", 341 << 20 | 2 << 30), (0, 0, 85, 170)),  # 10_10_10_2
    (0x23, 4, struct.pack("<2e", 0.25, -1), (64, 0, 0, 255)),  # 16_16, float
    (0x25, 4, struct.pack("<I", 15 << 6 | 13 << 17 | 12 << 27), (255, 64, 32, 255)),  # 11_11_10
    (0x21, 4, struct.pack("<f", 0.2), (51, 0, 0, 255)),  # 32, float
    (0x28, 1, struct.pack("<4b", 127, -5, 0, 127), (255, 0, 0, 255)),  # 8_8_8_8, snorm
    (0x23, 2, struct.pack("<2H", 7, 1000), (7, 255, 0, 255)),  # 16_16, uint
])
def test_a_target_of_any_format_becomes_a_picture(quince, render, patched, tmp_path, channels,
                                                  number, pixel, colour):
    """The render is made to fail at once, so the pixel stays as it is planted."""
    patched(next(nodes(render, "vdm_barrier")), 0, bytes(4))
    tiled_2d, rgba = 0x22, 0xe4
    patched(next(nodes(render, "pbe")), 0,
            struct.pack("<HB", tiled_2d | channels << 6 | number << 13, rgba))
    path = patched(next(nodes(render, "target")), 0, pixel)
    quince("replay", path, "--png", tmp_path)
    assert Image.open(next(tmp_path.glob("*.png"))).getpixel((0, 0)) == colour


def differences(quince, *arguments):
    result = quince("diff", "--json", *arguments)
    found = json.loads(result.stdout)["differences"]
    assert result.returncode == bool(found)
    return [(row["path"].split(" / ")[-1], row["what"], row["first"], row["second"])
            for row in found]


def test_one_field_is_one_difference(quince, render, patched):
    assert differences(quince, RENDER, RENDER) == []
    other = patched(list(nodes(render, "vdm_draw"))[2], 8, struct.pack("<I", 9))
    assert differences(quince, RENDER, other) == [("vdm_draw", "instances", "1", "9")]


def test_addresses_and_shared_code_do_not_count_twice(quince, captured):
    """The two submissions have their noise at different addresses."""
    found = differences(quince, captured(8), captured(8), "--submissions=1", "--against=5")
    assert {(where, what[:4]) for where, what, _, _ in found} == {
        ("submission 1", "outp"), ("array", "word")}


def test_an_instruction_and_a_count_of_submissions_differ(quince, captured):
    found = differences(quince, captured(8), captured(8, "fault"), "--submissions=6-7",
                        "--against=6")
    (_, _, right, wrong), = [row for row in found if row[1] == "instruction"]
    assert right == wrong + " wait=6"
    assert found[-1] == ("trace", "submissions", "2", "1")


def test_a_late_dispatch_of_very_many_is_compared(quince, captured):
    found = differences(quince, captured(1, "none", 150000), captured(1, "wide", 150000))
    assert found == [("cdm_direct", "local[0]", "32", "64")]


def test_a_change_among_equal_dispatches_is_not_taken_for_a_new_one(quince, captured, patched):
    """The buffer is all zeros, so only their addresses tell the dispatches apart."""
    trace = captured(1, "idle")
    third = list(nodes(decoded(quince, trace), "cdm_direct"))[2]
    other = patched(third, 0, struct.pack("<I", 9), trace)
    assert differences(quince, trace, other) == [("cdm_direct", "grid[0]", "256", "9")]


def test_a_word_far_into_a_buffer_is_compared(quince, captured, patched):
    trace = captured(1, "far")
    constants, = nodes(decoded(quince, trace), "constants")
    other = patched(constants, 8000, struct.pack("<I", 7), trace)
    (_, what, _, second), = differences(quince, trace, other)
    assert (what, second) == ("word[2000]", "0x7")


def test_the_rest_of_an_array_is_compared(quince, captured, patched):
    array = next(nodes(decoded(quince, captured(1)), "array"))
    (_, what, first, _), = differences(quince, captured(1),
                                       patched(array, 1000, b"else", captured(1)))
    assert what == "rest of an array" and first.endswith(array["address"])


def test_every_command_is_listed(quince, captured, tmp_path):
    def repeat_the_request(step):
        size_B, = struct.unpack_from("<I", step, 40)
        struct.pack_into("<I", step, 40, 100 * size_B)
        step += 99 * step[-size_B:]

    (tmp_path / "t").write_bytes(
        records.edited(captured(1).read_bytes(), records.STEP, repeat_the_request))
    assert quince("decode", "--list", tmp_path / "t").stdout.count("compute") == 100


def test_a_step_that_is_decoded_in_part_is_no_success(quince, busy_client, with_simulator,
                                                      tmp_path):
    def add_two_messages(step):
        struct.pack_into("<I", step, 40, struct.unpack_from("<I", step, 40)[0] + 48)
        step[-24:-24] = 2 * struct.pack("<IIQQ", 4, 0, 0, 0)

    trace = tmp_path / "t"
    quince("capture", "--level=firmware", "--first=1", "-o", trace, *busy_client,
           env=with_simulator)
    trace.write_bytes(records.edited(trace.read_bytes(), records.STEP, add_two_messages))
    for result in quince("decode", "--json", trace), quince("diff", "--json", trace, trace):
        assert (result.returncode, json.loads(result.stdout)["partial"]) == (2, 1)


def test_a_picture_that_cannot_be_made_is_no_success(quince, render, patched, tmp_path):
    """The copy has this device's results, so that its replay has no difference."""
    trace = tmp_path / "t"
    quince("replay", patched(next(nodes(render, "pbe")), 0, b"\xff" * 4), "-o", trace)
    assert quince("replay", trace).returncode == 0
    result = quince("replay", trace, "--json", "--png", tmp_path)
    assert (result.returncode, json.loads(result.stdout)["missing_pictures"]) == (1, 1)
