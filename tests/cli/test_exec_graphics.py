"""quince exec with textures and draws: the forms that Apple's graphics code uses, and the programs
of Apple's whose outputs were recorded."""

import json
import struct

import pytest

ENGINES = ["interp", "jit"]
INDEX = ["getsr r8 sr=global_x", "wait wait=1"]
STORE = ["st u4:u5, r8, r0 fmt=i32x4 step=16 wait=1", "stop"]
BEGIN = ["acq ctl=begin", "acq ctl=color"]
END = ["rel ctl=color", "stop"]
FLOATS = {"format": "rgba32_float"}


def run(quince, cases, engine="interp"):
    result = quince("exec", "--json", "-", input="\n".join(map(json.dumps, cases)),
                    env={"QUINCE_DEBUG": engine})
    assert result.stderr == ""
    return json.loads(result.stdout)["cases"]


def assert_all_pass(quince, cases, engine="interp"):
    results = run(quince, cases, engine)
    assert len(results) == len(cases)
    assert [each for each in results if each["status"] != "passed"] == []


def sampling(name, lines, texture, words, **more):
    """One thread, which stores r0..r3."""
    return {"name": name, "asm": INDEX + lines + STORE, "threads": 1, "textures": [texture],
            "buffers": [{"slot": 2, "words": [0] * 4}], "expect": [{"slot": 2, "words": words}],
            **more}


def numbered(size, count, **more):
    """Each texel holds its place in the data."""
    return {"format": "r32_uint", "size": size, "words": list(range(count)), **more}


def fragment(name, lines, words, **more):
    return {"name": name, "stage": "fragment", "asm": lines,
            "expect": [{"target": 0, "words": words}], **more}


def tex(mode, more=""):
    return f"tex r0, p0, #0, #0 mode={mode} sel=rgba {more}"


CENTRE = ["mov p0, #0x3f000000", "mov p1, #0x3f000000"]
ORIGIN = ["mov p0, #0", "mov p1, #0"]
NEAREST = {"samplers": [{}]}

TEXTURE_CASES = [
    sampling("constant level", CENTRE + [tex("2d_explicit_constant", "lod4=4")],
             numbered([4, 4], 21, levels=3), [16 + 3], **NEAREST),
    sampling("quarter levels", CENTRE + [tex("2d_explicit_constant", "lod4=1")],
             {"format": "r32_float", "size": [2, 2], "levels": 2, "words": [0.0] * 4 + [8.0]},
             [2.0], samplers=[{"mip_filter": "linear"}]),
    sampling("offset", ORIGIN + [tex("2d_explicit_constant_offset", "offx=2 offy=1")],
             numbered([4, 4], 16), [6], **NEAREST),
    sampling("fetch of a level",
             ["mov r0, #0x3fc00000", "f2i p0, r0.rel type=u32", "bfe p1, r8, #1, #0",
              tex("2d_fetch_constant", "lod4=4")], numbered([4, 4], 21, levels=3), [16 + 1]),
    sampling("layer", ORIGIN + ["texword p3, #2, #0 kind=layer", tex("2d_array_fetch_constant")],
             numbered([1, 1, 3], 3), [2]),
    sampling("slice", ORIGIN + ["mov p2, #0x3f400000", tex("3d_explicit_constant")],
             numbered([1, 1, 4], 4, dimension="3d"), [3], **NEAREST),
    sampling("face of a cube array",
             CENTRE + ["texword p3, #1, #4 kind=cube_face", tex("cube_array_explicit_constant")],
             numbered([1, 1, 12], 12, dimension="cube_array"), [6 + 4], **NEAREST),
    sampling("sample", ORIGIN + ["texword p2, #3, #0 kind=sample", tex("2d_ms_fetch")],
             numbered([1, 1], 4, samples=4), [3]),
    sampling("words that are kept",
             CENTRE + ["tex r0, p0, #0, #0 mode=2d_explicit_constant sel=rg keep",
                       "tex r2, p0, #0, #0 mode=2d_explicit_constant_offset sel=rg offx=-1 wait=0"],
             numbered([2, 2], 4), [3, 0, 2, 0], **NEAREST),
    {"name": "image write", "threads": 2,
     "asm": INDEX + ["mov p0, r8", "mov p1, #0", "iadd p2, r8, #5", "mov p3, #1", "mov p6, #2",
                     "mov p7, #3", "imgw p0, #0 dim=2d wide wait=1", "stop"],
     "textures": [{"format": "rgba8_uint", "size": 2, "written": True}],
     "expect": [{"texture": 0, "bytes": "05010203 06010203"}]},
]

KILL_SAMPLE_0 = ["acq ctl=begin", "mov p0, #0x110", "cov p0 wait=1"]
TEST_THE_REST = ["getsr r0l sr=helper slot=2", "iadd r1l, r0l, r0l sh=4 wait=2",
                 "iadd r1l, #15, r1l.rel sh=4", "bitop p1, r1.rel tt=a slot=2", "acq ctl=tests",
                 "cov p1 slot=2 wait=2", "rel ctl=tests"]

DRAW_CASES = [
    fragment("what is not stored is kept", ["acq ctl=begin", "rel ctl=0x0200", "stop"],
             ["04030201", "08070605"], size=2,
             targets=[{"format": "bgra8_unorm", "bytes": "01020304 05060708"}]),
    fragment("four words at once",
             ["acq ctl=begin", "acq ctl=color_read", "tld r0, #1 fmt=i32x4",
              "fadd r3, r0, r3 wait=1", "acq ctl=0x0804", "tst r0, #1 fmt=i32x4", *END],
             [1.0, 2.0, 3.0, 5.0], targets=[FLOATS | {"words": [1.0, 2.0, 3.0, 4.0]}]),
    fragment("halves are truncated",
             [*BEGIN, *(f"fadd r{i // 2}{'lh'[i % 2]}, u{i}, #-0.0 rtz" for i in range(4)),
              "tst r0, #1 fmt=i16x4", *END], ["bc003c00", "7c007bff"],
             uniforms={"u0": "3f801fff", "u1": "bf801fff", "u2": 1e9, "u3": "7f800000"},
             targets=[{"format": "rgba16_float"}]),
    fragment("live samples",
             [*KILL_SAMPLE_0, *TEST_THE_REST, "acq ctl=color", "mov r0h, #0", "tst r0, r0l", *END],
             [99, 14, 14, 14], samples=4, targets=[{"format": "r32_uint", "words": [99]}]),
    fragment("a constant mask spares what was killed, and the coverage loses it",
             [*KILL_SAMPLE_0, *TEST_THE_REST, "acq ctl=color", "getsr r2 sr=coverage slot=3",
              "tst r2, #3 wait=3", *END],
             [99, 0x22], samples=2, targets=[{"format": "r32_uint", "words": [99]}]),
    fragment("coefficients in any order",
             [*BEGIN, "iter r0 cf=0", "ldcf r1 cf=1", "iter r2 cf=2 wait=1", "mov r1, r3",
              "iter r3 cf=3", "tst r0, #1 fmt=i32x4", *END], [0.25, 7, 0.5, 3.0], targets=[FLOATS],
             coefficients=["z", "flat", "1/w", "linear"],
             vertices=[[x, y, 0.5, 2.0, flat, 3.0]
                       for x, y, flat in [(-2.0, -2.0, 7), (6.0, -2.0, 8), (-2.0, 6.0, 9)]]),
    fragment("implicit comparison",
             ["acq ctl=begin", "iter r0 cf=0", "rcp r0, r0", "iter r1 cf=1",
              "fmulproj p0, r1, r0 cf=1", "mov p1, #0", "mov p2, #0x3f000000",
              "tex r0, p0, #0, #0 mode=2d_implicit_compare sel=r last", "acq ctl=color",
              "tst r0, #1 wait=1", *END], [0.0, 1.0], size=2, targets=[{"format": "r32_float"}],
             textures=[{"format": "depth", "size": 2, "words": [0.25, 0.75]}],
             samplers=[{"compare": "less"}],
             vertices=[[-1.0, -1.0, 0.0, 1.0, 0.0], [3.0, -1.0, 0.0, 1.0, 2.0],
                       [-1.0, 3.0, 0.0, 1.0, 0.0]]),
    {"name": "a vertex fetch", "stage": "vertex", "first_vertex": 1, "size": [1, 2],
     "asm": ["getsr r0 sr=vertex_id", "imad r0:r1, r0.rel, #8, u0:u1 wait=1",
             "ld r0, r0:r1.rel, #0 fmt=i32x2", "mov p0, r0.rel wait=1", "mov p1, r1.rel",
             "mov p2, #0x3f800000 slot=2", "vary p0.rel out=0 slot=3 wait=1",
             "vary p1 out=1 slot=3",
             "vary p2 out=3 slot=4 wait=2", "mov p0, #0 wait=3", "vary p0.rel out=2 slot=1 wait=1",
             "vary p1.rel out=4 slot=1", "stop"],
     "buffers": [{"slot": 0, "words": [9.0, 9.0, -1.0, -1.0, 3.0, -1.0, -1.0, 3.0]}],
     "expect": [{"target": 0, "words": [0.5, 1.0, 1.0, 1.0, -0.5, 1.0, 1.0, 1.0]}]},
    {"name": "two targets over several tiles", "stage": "fragment", "size": [40, 40], "samples": 4,
     "asm": ["getsr r0 sr=global_y", "acq ctl=begin", "acq ctl=0x0830", "tst r0, #2 word=1 wait=1",
             "rel ctl=0x0230", "stop"],
     "targets": [{"format": "r8_unorm", "bytes": "55"}, {"format": "r32_uint", "words": [7]}],
     "expect": [{"target": 0, "offset": 1599, "bytes": "55555555"},
                {"target": 1, "offset": 4 * 1599, "words": [7, 39, 7, 7]}]},
]


@pytest.mark.parametrize("engine", ENGINES)
def test_textures(quince, engine):
    assert_all_pass(quince, TEXTURE_CASES, engine)


@pytest.mark.parametrize("engine", ENGINES)
def test_draws(quince, engine):
    assert_all_pass(quince, DRAW_CASES, engine)


def test_a_case_that_expects_nothing_shows_its_attachments(quince):
    case = {"stage": "fragment", "asm": [*BEGIN, "mov r0, #5", "tst r0, #1", *END],
            "depth": {"clear": 0.5, "compare": "greater"}, "targets": [{"words": [3]}]}
    assert run(quince, [case])[0]["buffers"] == [{"target": 0, "words": ["00000003"]},
                                                 {"depth": 0, "words": ["3f000000"]}]


@pytest.mark.parametrize("tolerance, status", [(0.06, "passed"), (0.04, "failed")])
def test_tolerance(quince, tolerance, status):
    case = {"asm": "stop", "threads": 1, "buffers": [{"slot": 0, "words": [0.05]}],
            "expect": [{"slot": 0, "words": [0.0], "tolerance": tolerance}]}
    assert run(quince, [case])[0]["status"] == status


@pytest.mark.parametrize("line, complaint", [
    (tex("2d_explicit_constant", "table=4"), "which descriptors"),
    (tex("2d_explicit_constant", "lod4=64"), "above 15.75"),
    ("fadd r0, u0, u1 rtz", "FP16 destination"),
    ("tld r0l, #1 fmt=i16", "part of a word"),
])
def test_a_form_whose_meaning_is_unknown_stops_the_job(quince, line, complaint):
    case = fragment("", [*BEGIN, *ORIGIN, line, "wait wait=1", *END], [0], textures=[{}])
    error = run(quince, [case])[0]["error"]
    assert error.startswith("reserved-value: ") and complaint in error


@pytest.mark.parametrize("changes, complaint", [
    ({"stage": "geometry"}, '"stage" must be one of compute, vertex, fragment'),
    ({"textures": [{"format": "rgb8_unorm"}]}, '"format" must be one that the GPU has'),
    ({"textures": [{"size": [2, 2], "words": [1, 2]}]}, "texture 0 takes 16 bytes"),
    ({"textures": [{"size": [2, 2], "dimension": "cube"}]}, "texture 0 cannot be cube"),
    ({"textures": [{"size": [20000]}]}, "the GPU has no such image"),
    ({"textures": [{"levels": 0}]}, "the GPU has no such image"),
    ({"textures": [{}], "buffers": [{"slot": 1, "words": []}]}, "slots 0 and 1 address the tables"),
    ({"textures": [{}], "samplers": [{"wrap": "clamp"}]}, '"wrap" must be one of edge, repeat'),
    ({"textures": [{}], "expect": [{"texture": 0, "words": []}]}, 'which is not "written"'),
    ({"expect": [{"target": 1, "words": []}]}, "target 1, which the case lacks"),
    ({"expect": [{"target": 0, "bytes": "0102"}]}, "must fill whole words"),
    ({"samples": 3}, '"samples" must be 1, 2 or 4'),
    ({"targets": [{"format": "rg16_unorm"}]}, "16-bit normalised"),
    ({"vertices": [[0, 0, 0, 0], [0, 0, 0]]}, "vertex 1 must have 4 words"),
    ({"vertices": [[0, 0, 0, 0]], "coefficients": ["flat"]},
     "names 1 varyings, but a vertex has 0"),
    ({"vertex": {"asm": "halt"}}, "no instruction 'halt'"),
])
def test_an_invalid_case_is_refused(quince, changes, complaint):
    result = quince("exec", "-", input=json.dumps({"stage": "fragment", "asm": "stop"} | changes))
    assert result.returncode == 2 and complaint in result.stderr


# ---- Recorded outputs. A record has no uniforms, samplers or draw, so these supply them. ----

def texture_of(given):
    """The records give texels as formulas."""
    if "solid" in given:
        return {"bytes": bytes(given["solid"]).hex()}
    texels = [(x, y) for y in range(4) for x in range(4)]
    data = {"(4y + x) / 16": {"words": [(4 * y + x) / 16 for x, y in texels]},
            "(16 * (4y + x), 64x, 64y, 255)": {"bytes": "".join(
                bytes([16 * (4 * y + x), 64 * x, 64 * y, 255]).hex() for x, y in texels)}}
    return {"size": given["size"], "format": given["format"], **data[given["texel"]]}


def compute_cases(record):
    inputs, outputs = record["inputs"], record["outputs"]
    threads = inputs["threads"]
    # The query's record has neither its texture nor its coordinates. One level gives 0 with any.
    texture = texture_of(inputs["texture"]) if "texture" in inputs else {"size": [4, 4]}
    base = {"threads": threads, "textures": [texture],
            "buffers": [{"slot": 2, "words": ["deadbeef"] * 4 * threads},
                        {"slot": 3, "words": [i / 16 for i in range(2 * threads)]}]}
    for name, values in outputs.get("by_sampler", {}).items():
        function, kind = name.split()
        function = {"lequal": "less_equal", "gequal": "greater_equal",
                    "notequal": "not_equal"}.get(function, function)
        yield base | {"samplers": [{"compare": function, "filter": kind}],
                      "expect": [{"slot": 2, "words": list(map(float, values))}]}
    if "floats" in outputs:
        rows = [row if isinstance(row, list) else [row] for row in outputs["floats"]]
        yield base | {"samplers": [None if "fetches" in record["what"] else {}],
                      "expect": [{"slot": 2, "words": [float(v) for row in rows for v in row],
                                  "tolerance": 0.5 / 10 ** outputs.get("decimals", 9)}]}


def colour_uniforms(first, colours):
    return {f"u{first + i}": byte / 255 for i, byte in enumerate(bytes.fromhex(colours))}


# Apple's code clamps a depth to the range of its viewport, which it finds by a flat varying.
DEPTH_RANGE = {"slot": 0, "words": [0, 0.0, 1.0]}
COUNTED = {"buffers": [DEPTH_RANGE, {"slot": 1, "words": [0]}], "coefficients": ["z", "flat"],
           "depth": {}}
FRAGMENT_LAUNCHES = {
    "e50_mrt3_decl012": {"uniforms": colour_uniforms(0, "11223344 55667788 99aabbcc")},
    "e50_mask_5": {"samples": 4},
    "e50_mask_0": {"samples": 4},
    "e50_depth_only": {"buffers": [DEPTH_RANGE], "uniforms": {"u2": 1}, "coefficients": ["flat"],
                       "depth": {}},
    "e50_atomic_all": COUNTED | {"uniforms": {"u4": 1} | colour_uniforms(5, "11223344")},
    "e50_atomic_after_discard":
        COUNTED | {"uniforms": {"u4": 1, "u5": "ff00"} | colour_uniforms(6, "11223344")},
}


def fragment_case(record, records):
    inputs, outputs = record.get("inputs", {}), record["outputs"]
    if "target" in inputs:
        return {"size": inputs["target"]["size"],
                "targets": [{"format": inputs["target"]["format"]}],
                "textures": list(map(texture_of, inputs.get("textures") or [inputs["texture"]])),
                "samplers": [{}], "vertex": {"code": records["e8_v_uv"]["code"]}}
    targets = [{"bytes": "01020304"} for each in outputs.get("colour", []) if each]
    return {"size": 4, "targets": targets} | FRAGMENT_LAUNCHES[record["name"]]


def resolved(words, samples):
    data = b"".join(struct.pack("<I", int(word, 16)) for word in words)
    pixels = [data[at:at + 4 * samples] for at in range(0, len(data), 4 * samples)]
    return bytes((sum(pixel[c::4]) + samples // 2) // samples
                 for pixel in pixels for c in range(4)).hex()


@pytest.fixture
def records(vectors):
    lines = (vectors / "graphics-programs.jsonl").read_text().splitlines()
    return {record["name"]: record for record in map(json.loads, lines)}


def with_outputs(records, stage):
    found = [each for each in records.values() if each["stage"] == stage and "outputs" in each]
    assert len(found) >= 8
    return found


@pytest.mark.parametrize("engine", ENGINES)
def test_recorded_compute_programs(quince, records, engine):
    assert_all_pass(quince, [case | {"name": record["name"], "code": record["code"]}
                             for record in with_outputs(records, "compute")
                             for case in compute_cases(record)], engine)


@pytest.mark.parametrize("engine", ENGINES)
def test_recorded_fragment_programs(quince, records, engine):
    recorded = with_outputs(records, "fragment")
    cases = [fragment_case(record, records)
             | {key: record[key] for key in ("name", "stage", "code")} for record in recorded]
    for record, case, result in zip(recorded, cases, run(quince, cases, engine), strict=True):
        assert result["status"] == "passed", result
        outputs = {"colour": []}
        for memory in result["buffers"]:
            if "target" in memory:
                outputs["colour"].append(resolved(memory["words"], case.get("samples", 1)))
            elif "depth" in memory:
                outputs["depth"] = resolved(memory["words"], 1)
            elif memory["slot"] == 1:
                outputs["counter"] = int(memory["words"][0], 16)
        assert {key: outputs[key] for key in record["outputs"]} == record["outputs"], record["name"]
