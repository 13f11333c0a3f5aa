"""quince exec: verdicts, reports, the forms that a case may take, and the recorded programs."""

import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

INDEX = "getsr r0 sr=global_x slot=1"
STORE_INDEX = [INDEX, "st u0:u1, r0, r0 fmt=i32 step=4 wait=1", "stop"]
MISSING_WAIT = [INDEX, "st u0:u1, r0, r0 fmt=i32 step=4", "stop"]


def case(**changes):
    base = {"name": "count", "asm": STORE_INDEX, "threads": [4, 1, 1], "group_size": [4, 1, 1],
            "buffers": [{"slot": 0, "words": ["deadbeef"] * 4}],
            "expect": [{"slot": 0, "offset": 0, "words": ["0", "1", "2", "3"]}]}
    return {key: value for key, value in (base | changes).items() if value is not None}


def lines(*cases):
    return "".join(json.dumps(each) + "\n" for each in cases)


def store_uniform(name):
    return [INDEX, f"iadd r1, {name}, #0", "st u0:u1, r0, r1 fmt=i32 step=4 wait=1", "stop"]


def summary(result):
    return result.stdout.splitlines()[-1]


def test_a_pass_is_quiet_and_says_where_it_ran(quince):
    result = quince("exec", "-", input=lines(case()))
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "On Quince G16G (simulator):\n1 passed, 0 failed, 0 skipped\n"


def test_a_failure_shows_expected_against_actual(quince):
    wrong = case(name="wrong", expect=[{"slot": 0, "offset": 2, "words": ["2", "7"]}])
    result = quince("exec", "-", input=lines(case(), wrong))
    assert result.returncode == 1
    assert "<stdin>:2: wrong: failed\n  slot 0, word 3: expected 00000007, actual 00000003\n" \
        in result.stdout
    assert summary(result) == "1 passed, 1 failed, 0 skipped"


def test_json_lists_the_first_mismatches_and_counts_them_all(quince):
    many = case(threads=[100], buffers=[{"slot": 0, "words": [0] * 100}],
                expect=[{"slot": 0, "words": [-1] * 100}])
    report = json.loads(quince("exec", "--json", "-", input=lines(many)).stdout)
    assert (report["passed"], report["failed"], report["skipped"]) == (0, 1, 0)
    [entry] = report["cases"]
    assert (entry["mismatch_count"], len(entry["mismatches"])) == (100, 16)
    assert entry["mismatches"][5] == {"slot": 0, "word": 5, "expected": "ffffffff",
                                      "actual": "00000005"}


def test_without_expectations_the_buffers_are_shown(quince):
    result = quince("exec", "-", input=lines(case(expect=None)))
    assert "slot 0, word    0: 00000000 00000001 00000002 00000003\n" in result.stdout


@pytest.mark.parametrize("actual, expected, ulp, passes", [
    ("3f800002", "3f800000", 2, True), ("3f800003", "3f800000", 2, False),
    ("3f7fffff", "3f800000", 1, True), ("3f800001", "3f800000", 0, False),
    ("00000001", "00000000", 9, False), ("80000001", "00000001", 9, False),
    ("7f7fffff", "7f800000", 9, False), ("7fc00001", "7fc00000", 9, False),
])
def test_ulp_covers_only_finite_floats_other_than_zero(quince, actual, expected, ulp, passes):
    near = case(asm="stop", buffers=[{"slot": 0, "words": [actual]}],
                expect=[{"slot": 0, "words": [expected], "ulp": ulp}])
    assert quince("exec", "-", input=lines(near)).returncode == (0 if passes else 1)


def test_a_hazard_fails_a_strict_case_and_skips_another(quince):
    result = quince("exec", "-", input=lines(
        case(asm=MISSING_WAIT), case(asm=MISSING_WAIT, strict=False), case(),
        case(strict=False, expect=[{"slot": 0, "words": [9]}])))
    assert summary(result) == "1 passed, 2 failed, 1 skipped"
    assert len(re.findall(r"read-before-wait: .*dispatch.* st", result.stdout)) == 2


def verdicts(quince, *cases, **options):
    report = json.loads(quince("exec", "--json", "-", input=lines(*cases), **options).stdout)
    return [(each["status"], each.get("error", "").partition(":")[0]) for each in report["cases"]]


def test_only_the_expected_hazard_skips_a_case(quince):
    assert verdicts(
        quince, case(asm=STORE_INDEX[:-1], strict=False),
        case(asm=STORE_INDEX[:-1], hazard="unknown-instruction"),
        case(asm=MISSING_WAIT, hazard="unwritten-read")) == [
            ("failed", "unknown-instruction"), ("skipped", "unknown-instruction"),
            ("failed", "read-before-wait")]


@pytest.mark.parametrize("mode", ["interp", "jit"])
@pytest.mark.parametrize("word, access, rule", [
    (4, "st u0:u1, r0, r1", "overrun"), (4096, "st u0:u1, r0, r1", "soft-fault"),
    (4096, "ld r1, u0:u1, r0 slot=1", "soft-fault")])
def test_an_access_outside_the_buffers_fails_only_its_case(quince, mode, word, access, rule):
    stray = case(asm=[f"movi r0, #{word}", "movi r1, #0", f"{access} fmt=i32 step=4",
                      "iadd r2, r1, #0" + " wait=1" * access.startswith("ld"), "stop"], expect=None)
    assert verdicts(quince, stray, stray | {"strict": False}, case(),
                    env={"QUINCE_DEBUG": mode}) == [("failed", rule)] * 2 + [("passed", "")]


@pytest.mark.parametrize("mode", ["interp", "jit"])
def test_an_endless_shader_times_out(quince, mode):
    endless = case(asm=["again:", "jmp_any again", "stop"], strict=False)
    result = quince("exec", "-", input=lines(endless, case()), env={"QUINCE_DEBUG": mode})
    assert "timeout" in result.stdout
    assert summary(result) == "1 passed, 1 failed, 0 skipped"


def test_code_without_a_stop_does_not_run_into_an_earlier_case(quince):
    result = quince("exec", "-", input=lines(case(), case(asm=STORE_INDEX[:-1])))
    assert summary(result) == "1 passed, 1 failed, 0 skipped"


@pytest.mark.parametrize("name", ["u2", "u27", "u28", "u37", "u38", "u63", "u64", "u255"])
def test_any_uniform_can_be_set(quince, name):
    uniform = case(asm=store_uniform(name), uniforms={name: 1.5},
                   expect=[{"slot": 0, "words": ["3fc00000"] * 4}])
    result = quince("exec", "-", input=lines(uniform))
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_preamble_runs_first(quince):
    preamble = case(asm=store_uniform("u12"), preamble_asm=["movi r0, #77", "mov u12, r0", "stop"],
                    expect=[{"slot": 0, "words": [77] * 4}])
    result = quince("exec", "-", input=lines(preamble))
    assert result.returncode == 0, result.stdout + result.stderr


def test_trace_shows_instructions_of_the_chosen_case(quince):
    result = quince("exec", "--trace", "--case", "sec*", "-",
                    input=lines(case(name="first", asm=MISSING_WAIT), case(name="second")))
    assert summary(result) == "1 passed, 0 failed, 0 skipped"
    assert "getsr" in result.stderr and "r0" in result.stderr


@pytest.mark.parametrize("data", [
    lines(case(), case()).replace("\n", "\r\n").encode("utf-8-sig"),
    lines(case(), case()).encode("utf-16"),
    json.dumps([case(), case()], indent=2).encode(),
    ("```json\n# two cases\n\n" + lines(case()) + "  // and\n"
     + json.dumps(case(), indent=1)).encode(),
    lines(case(asm="\r\n".join(STORE_INDEX), threads="4", group_size=None),
          case(asm=None, code=STORE_INDEX)).encode(),
    lines({key.upper(): value for key, value in case().items()},
          case(expect=[{"slot": 0, "words": ["0X0", " 0x00000001 ", 2]}])).encode(),
], ids=["crlf-bom", "utf-16", "array", "comments", "short-forms", "case-and-spacing"])
def test_files_as_people_save_them(quince, data):
    result = quince("exec", "-", input=data)
    assert (result.returncode, result.stderr) == (0, b"")
    assert summary(result) == b"2 passed, 0 failed, 0 skipped"


@pytest.mark.parametrize("changes, message", [
    ({"asm": None}, "no program"),
    ({"code": "0e000000"}, "not both"),
    ({"asm": None, "code": "0e 00 0g 00"}, '"code", line 1, column'),
    ({"asm": None, "code": "0e0000"}, "odd number of bytes"),
    ({"asm": ["stop", "frobnicate r0"]}, '"asm", line 2, column 1'),
    ({"asm": 7}, "must be a string"),
    ({"threads": None}, '"threads" must be'),
    ({"threads": [0]}, "from 1 to"),
    ({"threads": [65536, 65536]}, "more than 16777216 threads"),
    ({"group_size": [32, 33]}, "more than 1024 threads"),
    ({"shared_bytes": 32769}, "from 0 to 32768"),
    ({"buffers": [{"slot": 19, "words": []}]}, "from 0 to 18"),
    ({"buffers": [{"slot": 0, "words": []}] * 2}, "two buffers"),
    ({"buffers": [{"slot": 0, "words": [0, "123456789"]}]}, "word 1 must be"),
    ({"buffers": [{"slot": 0, "words": [1 << 32]}]}, "word 0 must be"),
    ({"uniforms": {"u1": 0}}, "address of slot 0"),
    ({"uniforms": {"u256": 0}}, "u0 to u255"),
    ({"uniforms": {"u2": 0}, "shared_slot": 1}, "twice"),
    ({"expect": [{"slot": 1, "words": []}]}, "has no buffer"),
    ({"expect": [{"slot": 0, "offset": 4, "words": [0]}]}, "needs 5 words"),
    ({"strict": "no"}, "true or false"),
])
def test_an_invalid_case_is_named_and_the_others_run(quince, changes, message):
    result = quince("exec", "-", input=lines(case(), case(**changes), case()))
    assert result.returncode == 2
    assert "<stdin>:2: " in result.stderr and message in result.stderr
    assert summary(result) == "2 passed, 1 failed, 0 skipped"


@pytest.mark.parametrize("line, message", [
    ('{"name": oops}', "<stdin>:2:13: not valid JSON"),
    ('{"name": "cut", "threads": [', "<stdin>:2: the case's JSON is not closed"),
    ('{"a": 1, "a": 2}', "duplicate"),
    ('{"a": ' + "[" * 100000, "depth"),
], ids=["syntax", "cut", "duplicate", "deep"])
def test_broken_json_costs_one_case(quince, line, message):
    result = quince("exec", "-", input=lines(case()) + line + "\n" + lines(case()))
    assert result.returncode == 2 and message in result.stderr
    assert summary(result) == "2 passed, 1 failed, 0 skipped"


def test_a_misspelt_key_draws_a_warning(quince):
    result = quince("exec", "-", input=lines(case(expect=None, expects=[])))
    assert '"expects" has no meaning' in result.stderr


@pytest.mark.parametrize("arguments, text, message", [
    (["-"], "\n", "holds no case"),
    (["missing.jsonl"], "", "missing.jsonl"),
    (["--case", "other", "-"], lines(case()), "no case is named 'other'"),
    (["-"], "{nonsense\n" * 1000, "the rest is not read"),
    ([], "", "name a file"),
], ids=["empty", "missing", "no-match", "nonsense", "no-file"])
def test_bad_usage(quince, arguments, text, message):
    result = quince("exec", *arguments, input=text)
    assert result.returncode == 2 and message in result.stderr


def test_the_examples_of_the_help_and_the_manual(quince, tmp_path):
    example = quince("exec", "--help").stdout.split("echo '")[1].split("'")[0]
    assert summary(quince("exec", "-", input=example)) == "1 passed, 0 failed, 0 skipped"

    session = (ROOT / "docs/exec.md").read_text().split("$ cat squares.jsonl\n")[1].split("```")[0]
    text, output = session.split("$ quince exec squares.jsonl\n")
    (tmp_path / "squares.jsonl").write_text(text)
    assert quince("exec", "squares.jsonl", cwd=tmp_path).stdout == output


@pytest.mark.parametrize("mode", ["interp", "jit"])
def test_the_recorded_programs(quince, vectors, recorded_hazards, mode):
    path = vectors / "programs.jsonl"
    result = quince("exec", "--json", path, env={"QUINCE_DEBUG": mode})
    cases = json.loads(result.stdout)["cases"]
    assert [each for each in cases if each["status"] == "failed"] == []
    assert {each["name"]: each["error"].partition(":")[0]
            for each in cases if each["status"] == "skipped"} == recorded_hazards
    assert len(cases) == len(path.read_text().splitlines())
    assert result.stderr == ""
