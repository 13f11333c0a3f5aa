"""Traces of the firmware level: capture, replay, decode and reduce."""

import ctypes
import json
import random
import struct

import pytest

from tests.trace import records

STEP_HEADER_B, PAGE_ITEM_B, PAGE_HASH_B, ACCESS_B = 48, 12, 16, 24
INPUTS_AT = 36

SQUARES = ["getsr r0 sr=global_x", "imad r1, r0, r0, #0 wait=1",
           "st u0:u1, r0, r1 fmt=i32 step=4", "stop"]
RESULT = struct.pack("<8I", *(n * n for n in range(8)))
NOISE = [random.Random(n).getrandbits(31) for n in range(2**15)]


@pytest.fixture(scope="module")
def capture(quince, quince_path, tmp_path_factory):
    """Captures a command of quince's own."""
    def run(*command, options=(), case=None, status=0):
        folder = tmp_path_factory.mktemp("firmware")
        (folder / "case.json").write_text(json.dumps(case))
        result = quince("capture", "--level", "firmware", *options, "-o", "a.qtrace", "--",
                        quince_path, *command, cwd=folder,
                        provokes=["job-stopped"] if status else [])
        assert result.returncode == status, result.stderr
        return folder / "a.qtrace"
    return run


def case_of(assembly):
    """The second buffer is mapped, but never read."""
    return {"asm": assembly, "threads": [8],
            "buffers": [{"slot": 0, "words": [0] * 8}, {"slot": 1, "words": NOISE}]}


@pytest.fixture(scope="module")
def dispatch(capture):
    return capture("exec", "case.json", case=case_of(SQUARES))


@pytest.fixture(scope="module")
def render(capture):
    """It boots the GPU several times, and two of those render."""
    return capture("check", "facing")


def nodes(tree):
    yield tree
    for child in tree.get("children", []):
        yield from nodes(child)


def decode(quince, path):
    result = quince("decode", "--json", path)
    assert result.returncode == 0, result.stderr
    whole = json.loads(result.stdout)
    return whole, [node for step in whole["submissions"] for node in nodes(step)]


def holds(path, start):
    return any(records.unpack(payload[PAGE_HASH_B:]).startswith(start)
               for kind, payload in records.split(path.read_bytes()) if kind == records.PAGE)


def without_each_page(data):
    """Gives the trace again for each page that the host supplies, with zeros in its place."""
    parts = list(records.split(data))
    for index, (kind, payload) in enumerate(parts):
        step = records.unpack(payload) if kind == records.STEP else bytes(STEP_HEADER_B)
        for page in range(*struct.unpack_from("<I", step, INPUTS_AT)):
            at = STEP_HEADER_B + (page + 1) * PAGE_ITEM_B - 4
            if step[at:at + 4] != bytes(4):
                edited = kind, records.pack(step[:at] + bytes(4) + step[at + 4:])
                yield records.join(data, [*parts[:index], edited, *parts[index + 1:]])


def test_a_dispatch_reduces_to_the_pages_that_it_needs(quince, dispatch, tmp_path):
    small, noise = tmp_path / "small.qtrace", struct.pack("<4I", *NOISE[:4])
    assert quince("reduce", dispatch, "-o", small, "--skip", "words").returncode == 0
    assert quince("replay", small).returncode == 0
    assert holds(dispatch, noise) and not holds(small, noise) and holds(small, RESULT)

    lacking = list(without_each_page(small.read_bytes()))
    assert 0 < len(lacking) < len(list(without_each_page(dispatch.read_bytes()))) - 8
    assert {quince("replay", "-", input=data).returncode for data in lacking} == {1}


def test_decoding_leads_from_the_doorbell_to_the_shader(quince, dispatch):
    whole, found = decode(quince, dispatch)
    assert (whole["level"], whole["problems"]) == ("firmware", 0)
    assert {"root", "runtime", "release"} <= {node["name"] for node in found}

    channel = next(node for node in found if node.get("fields", {}).get("for") == "compute")
    names = [node["name"] for node in nodes(channel)]
    assert [name for name in names if name in ("work", "queue", "compute_item", "shader")] == [
        "work", "queue", "compute_item", "shader"]
    assert "imad r1, r0, r0, #0 wait=1" in [node.get("text") for node in nodes(channel)]
    assert [node["fields"]["bytes"] for node in found if node["name"] == "unexplained"] == [0]


def test_renders_replay_and_decode_across_boots(quince, render):
    assert quince("replay", render).returncode == 0
    whole, found = decode(quince, render)
    names = [node["name"] for node in found]
    assert whole["problems"] == 0 and names.count("power on") > 2
    assert [names.count(name) for name in ("vertex_item", "fragment_item", "draw")] == [2, 2, 2]
    assert {node["fields"]["width_px"] for node in found if node["name"] == "render"} == {32}
    assert quince("replay", render, env={"QUINCE_SIM_ALTER": "winding"}).returncode == 1


@pytest.mark.parametrize("experiment, object_name", [
    ("growing-vertex-buffer", "grow_reply"), ("fault-before-a-job", "compute_item")])
def test_what_the_firmware_asks_of_the_host_replays(quince, capture, experiment, object_name):
    trace = capture("check", "--risky", experiment)
    result = quince("replay", "--json", trace)
    assert (result.returncode, json.loads(result.stdout)["different"]) == (0, 0)
    assert object_name in [node["name"] for node in decode(quince, trace)[1]]


def test_a_fault_is_kept_by_a_reduction(quince, capture, tmp_path):
    hasty = [line.replace(" wait=1", "") for line in SQUARES]
    trace = capture("exec", "case.json", case=case_of(hasty), status=1)
    result = quince("reduce", trace, "-o", tmp_path / "small.qtrace", "--skip", "words", "--json")
    summary = json.loads(result.stdout)
    assert summary["report"].startswith("read-before-wait")
    assert summary["bytes"] < summary["bytes_before"] / 4


def page_record(page):
    class Hash(ctypes.Structure):
        _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]

    hashed = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    hashed.restype, hashed.argtypes = Hash, [ctypes.c_char_p, ctypes.c_size_t]
    return bytes(hashed(bytes(page), len(page))) + records.pack(page)


def test_a_wrong_constant_and_a_stray_word_are_pointed_out(quince, dispatch):
    item = next(node for node in decode(quince, dispatch)[1] if node["name"] == "compute_item")
    notifier = struct.pack("<Q", int(item["fields"]["notifier"], 16))
    data, parts = dispatch.read_bytes(), []
    for kind, payload in records.split(data):
        page = records.unpack(payload[PAGE_HASH_B:]) if kind == records.PAGE else bytearray()
        if page[16:24] == notifier:
            page[4], page[24] = 1, 2
            payload = page_record(page)
        parts.append((kind, payload))
    text = quince("decode", "-", input=records.join(data, parts)).stdout.decode()
    assert "!! +0x4 is 0x1, but only 0 is known to work" in text
    assert "!! +0x18 is 0x2, which no field explains" in text


def test_another_client_and_a_limit(quince, capture):
    trace = capture("exec", "--device", "/dev/dri/renderD128", "case.json", case=case_of(SQUARES),
                    options=["--render-node", "--first", "9"])
    assert len(decode(quince, trace)[0]["submissions"]) == 9


def set_kind(step):
    struct.pack_into("<I", step, len(step) - ACCESS_B, 99)


def set_memory(step):
    struct.pack_into("<Q", step, len(step) - ACCESS_B + 8, 2**60)


def move_page(step):
    count, = struct.unpack_from("<I", step, INPUTS_AT)
    struct.pack_into("<I", step, STEP_HEADER_B + (count - 1) * PAGE_ITEM_B + 4, 2**21)


@pytest.mark.parametrize("edit, message", [
    (set_kind, "not a list of accesses"), (set_memory, "beyond the limit of 256 GiB"),
    (move_page, "outside physical memory")])
def test_a_malformed_step_is_refused(quince, dispatch, edit, message):
    data = records.edited(dispatch.read_bytes(), records.STEP, edit)
    result = quince("replay", "-", input=data)
    assert result.returncode == 2 and message in result.stderr.decode()
    assert quince("decode", "-", input=data).returncode == 0


def test_what_the_level_cannot_do_is_refused(quince, quince_path, dispatch, tmp_path):
    result = quince("capture", "--level", "firmware", "--frames", "2-3", "-o", "a", "true",
                    cwd=tmp_path)
    assert result.returncode == 2 and "only --first can limit it" in result.stderr
    result = quince("run", "--render-node", "--", quince_path, "replay", "--device",
                    "/dev/dri/renderD128", dispatch)
    assert result.returncode == 2 and "replays only with --device sim" in result.stderr
