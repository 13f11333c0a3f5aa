"""`quince compile`: its kinds of output, its input as people save it, and its errors."""

import json
import re
from pathlib import Path

import pytest

SHADERS = Path(__file__).resolve().parent.parent / "shaders"
CORPUS = sorted(SHADERS.iterdir())
SQUARE = SHADERS / "square.comp"

pytestmark = pytest.mark.usefixtures("with_gl")


def succeed(quince, *arguments, **options):
    result = quince(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("debug", ["validate", "validate,spill", "validate,proven,spill"])
def test_the_corpus_compiles_to_checked_code(quince, debug):
    lines = succeed(quince, "compile", "--json", *CORPUS, env={"QUINCE_DEBUG": debug}).splitlines()
    reports = [json.loads(line) for line in lines]
    assert [report["name"] for report in reports] == [str(path) for path in CORPUS]
    for report in reports:
        assert report["code"].endswith("0e000000")
        assert report["statistics"]["bytes"] == len(report["code"]) // 2


def instructions_of_the_corpus(quince, debug):
    """Those of all bodies and then those of all preambles, as `quince disasm` describes them."""
    lines = succeed(quince, "compile", "--json", *CORPUS, env={"QUINCE_DEBUG": debug}).splitlines()
    reports = [json.loads(line) for line in lines]
    return [instruction for part, stage in (("code", "fragment"), ("preamble", "launch"))
            for instruction in json.loads(succeed(
                quince, "disasm", "--json", "--stage", stage, "-",
                input="".join(report.get(part, "") for report in reports)))["instructions"]]


def test_the_page_of_assumptions_lists_each_form_that_no_conformance_run_has_used(quince):
    page = (SHADERS.parent.parent / "docs/reference/assumptions.md").read_text("utf-8")
    listed = set(re.findall(r"^\| \[`([\w.]+)[/\w]*`\]\(isa-.* \| (\S+) \|$", page, re.MULTILINE))
    emitted = {(each["text"].split()[0], each["evidence"])
               for each in instructions_of_the_corpus(quince, "") if each["evidence"] != "D"}
    assert len(emitted) > 10 and emitted <= listed


def test_proven_leaves_only_texel_offsets_which_nothing_else_can_do(quince):
    others = [each["text"] for each in instructions_of_the_corpus(quince, "proven")
              if each["evidence"] != "D"]
    assert [text for text in others if not re.match(r"tex\.14 .* mode=\w+_offset ", text)] == []


def test_no_jump_follows_a_break_and_at_most_seven_publications_are_pending(quince):
    texts = [each["text"] for each in instructions_of_the_corpus(quince, "")]
    after_breaks = {after.split()[0] for text, after in zip(texts, texts[1:])
                    if text.startswith("break")}
    assert after_breaks and "jmp_none" not in after_breaks
    pending = most = 0
    for text in texts:
        pending = 0 if re.search(r"wait=1\b", text) else pending
        pending += bool(re.match(r"\S+ p\d+.* slot=1", text))
        most = max(most, pending)
    assert most == 7


@pytest.mark.parametrize("name", ["lit.frag", "particles.vert", "histogram.comp"])
def test_the_assembly_gives_the_bytes_back(quince, tmp_path, name):
    code, again = tmp_path / "code.bin", tmp_path / "again.bin"
    succeed(quince, "compile", "--binary", "-o", code, SHADERS / name)
    succeed(quince, "asm", "-o", again, "-", input=succeed(quince, "compile", SHADERS / name))
    assert again.read_bytes() == code.read_bytes()


def test_every_kind_of_output_tells_of_the_same_code(quince):
    path = SHADERS / "lit.frag"
    report = json.loads(succeed(quince, "compile", "--json", path))
    code = bytes.fromhex(report["code"] + report["preamble"])
    assert succeed(quince, "compile", "--binary", path, text=False) == code
    assert bytes.fromhex(succeed(quince, "compile", "--hex", path)) == code
    assert succeed(quince, "compile", path) == report["listing"]
    heading, row = succeed(quince, "compile", "--stats", path).splitlines()
    table = dict(zip(heading.split(), row.split()))
    assert {name: int(table[name]) for name in report["statistics"]} == report["statistics"]


def test_statistics_count_spills(quince):
    lines = succeed(quince, "compile", "--json", SQUARE, SHADERS / "matrices.comp").splitlines()
    few, many = (json.loads(line)["statistics"] for line in lines)
    assert few["spills"] == 0 and few["registers"] < 8
    assert many["spills"] > 0 and many["registers"] > 64


@pytest.mark.parametrize("option, mnemonic", [
    (["--blend"], "tld"), (["--samples", "4"], "sr=coverage"), (["--format=R16_FLOAT"], "fadd")])
def test_fragment_state_becomes_code(quince, option, mnemonic):
    assert mnemonic not in succeed(quince, "compile", SHADERS / "plain.frag")
    assert mnemonic in succeed(quince, "compile", *option, SHADERS / "plain.frag")


@pytest.mark.parametrize("save", [
    lambda text: text.rstrip().encode(),
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: text.encode("utf-16"),
    lambda text: (text + "// Größe\n").encode("latin-1"),
])
def test_source_is_read_as_people_save_it(quince, save):
    wanted = succeed(quince, "compile", "--hex", SQUARE, text=False)
    source = save(SQUARE.read_text())
    assert succeed(quince, "compile", "--hex", "--stage", "Compute", "-", input=source) == wanted


@pytest.mark.parametrize("name, stage", [
    ("a.VERT", "vertex"), ("a.frag.glsl", "fragment"), ("a.vs.fsh", "fragment")])
def test_the_name_tells_the_stage(quince, tmp_path, name, stage):
    (tmp_path / name).write_text("void main() {}")
    assert json.loads(quince("compile", "--json", tmp_path / name).stdout)["stage"] == stage


def test_an_error_names_file_line_and_column_and_keeps_the_old_output(quince, tmp_path):
    (tmp_path / "bad.vert").write_text("void main()\n{\n    gl_Position = missing;\n}\n")
    (tmp_path / "out.s").write_text("old")
    result = quince("compile", "-o", "out.s", SQUARE, "bad.vert", cwd=tmp_path)
    assert result.returncode == 2
    assert result.stderr.startswith("bad.vert:3:") and "`missing' undeclared" in result.stderr
    assert (tmp_path / "out.s").read_text() == "old"


@pytest.mark.parametrize("arguments, source, cause", [
    ([], "", "name a GLSL file"),
    (["absent.vert"], "", "absent.vert"),
    (["-"], "void main() {}", "--stage"),
    (["--stage", "geometry", "-"], "", "not 'geometry'"),
    (["-s", "vertex", "-"], "/* */ // main\n", "<stdin>: error: the file is empty"),
    (["-s", "vertex", "-"], "/*(\n*/\n" + "(" * 1001, "<stdin>:3: error: brackets are nested"),
    (["-s", "vertex", "-"], "float x = 1.0" + " + 1.0" * 4097, "more than 4096 operators"),
    (["-s", "vertex", "-"], "void other() {}", "main"),
    (["-s", "vertex", "-"], "#version 450\nvoid main() {}", "3.10 ES"),
    (["-s", "vertex", "-"], " " * (2**20 + 1), "larger"),
    (["--hex", "--stats", SQUARE], "", "choose one"),
    (["--binary", SQUARE, SQUARE], "", "one file"),
    (["--samples", "3", SQUARE], "", "1, 2 or 4"),
    (["--format", "z32_float", SQUARE], "", "not a colour format"),
    (["--groups", "2,0", SQUARE], "", "from 1 to 65535"),
    (["--set", "0=1", SQUARE], "", "only --json"),
    (["--json", "--set", "1=1", SQUARE], "", "named '1'"),
    (["--json", "--set", "0=1,two", SQUARE], "", "'two' is not a 32-bit number"),
    (["--json", "--set", "0=4294967296", SQUARE], "", "not a 32-bit number"),
    (["--json", "--set", "0=9999999*0", SQUARE], "", "longer than"),
    (["--json", "--set", "modulus=0.5", SHADERS / "histogram.comp"], "", "not a 32-bit integer"),
    (["--json", "--set", "modulus=1,2", SHADERS / "histogram.comp"], "", "room for 1"),
    (["--json", "--set", "0=1", SHADERS / "downsample.comp"], "", "can run"),
], ids=lambda value: value[:20] if isinstance(value, str) else None)
def test_bad_input_is_refused_with_its_cause(quince, arguments, source, cause):
    result = quince("compile", *arguments, input=source)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_source_at_the_limits_compiles(quince):
    rule = "// " + "-" * 5000 + "\n"
    value = "(" * 998 + "a" + ")" * 998 + " + a" * 4096
    succeed(quince, "compile", "--stats", "-s", "vertex", "-",
            input=f"{rule}attribute vec4 a; void main() {{ gl_Position = {value}; }}")


def test_the_source_is_never_overwritten(quince, tmp_path):
    (tmp_path / "a.vert").write_text("void main() {}")
    assert quince("compile", "-o", "./a.vert", "a.vert", cwd=tmp_path).returncode == 2
    assert (tmp_path / "a.vert").read_text() == "void main() {}"


def test_a_constant_table_is_loaded_as_in_the_driver(quince):
    table = ",".join(str(i * 37 % 256) for i in range(512))
    source = f"""#version 300 es
        out highp vec4 colour;
        const int table[512] = int[]({table});
        void main() {{ colour = vec4(table[table[int(gl_FragCoord.x) & 255]]); }}"""
    report = json.loads(succeed(quince, "compile", "--json", "-s", "fragment", "-", input=source))
    assert report["statistics"]["instructions"] < 40
