"""quince probe: what it measures must give back what is known."""

import json

import pytest

REGISTERS = 16
IMMEDIATE = 5
# As published for iadd: the lowest bits of each field.
PUBLISHED = {
    "destination": [25, 26, 27, 28],
    "source": [42, 43, 44, 45],
    "immediate": [50, 51, 52, 53, 54, 55, 56, 57],
    "subtract": [7],
}


def value_of(register):
    return 1000 * (register + 1)


@pytest.fixture(scope="module")
def capture(quince, quince_path, tmp_path_factory):
    def run(assembly, words, level="uapi", provokes=()):
        folder = tmp_path_factory.mktemp("probe")
        case = {"asm": assembly, "threads": [1], "buffers": [{"slot": 0, "words": [0] * words}]}
        (folder / "case.json").write_text(json.dumps(case))
        quince("capture", "-o", "a.qtrace", "--level", level, "--", quince_path, "exec",
               "case.json", cwd=folder, provokes=provokes)
        return folder / "a.qtrace"
    return run


@pytest.fixture(scope="module")
def addition(capture):
    """Each register holds a value of its own, and all are stored after r2 = r4 + 5."""
    return capture([*(f"mov r{i}, #{value_of(i)}" for i in range(REGISTERS)), "mov r20, #0",
                    f"iadd r2, r4, #{IMMEDIATE}",
                    *(f"st u0:u1, r20, r{i} fmt=i32x4 offset={4 * i}"
                      for i in range(0, REGISTERS, 4)), "stop"], REGISTERS)


@pytest.fixture(scope="module")
def probe(quince):
    def run(*arguments):
        result = quince("probe", "--json", *arguments)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)
    return run


def infer(row):
    """Gives (field, weight) from the changed words alone."""
    after = {int(word["address"], 16) % 256 // 4: word["after"] for word in row["first_words"]}
    for weight in (1 << n for n in range(8)):
        if after == {2: value_of(2), 2 ^ weight: value_of(4) + IMMEDIATE}:
            return "destination", weight
        if after == {2: value_of(4 ^ weight) + IMMEDIATE}:
            return "source", weight
        if after == {2: value_of(4) + (IMMEDIATE ^ weight)}:
            return "immediate", weight
    return ("subtract", 1) if after == {2: value_of(4) - IMMEDIATE} else None


def test_the_fields_of_an_instruction_are_recovered_from_its_outputs(probe, addition):
    rows = probe(addition, "iadd")["bits"]
    assert [row["bit"] for row in rows] == list(range(80))
    found = {row["bit"]: infer(row) for row in rows if infer(row)}
    assert found == {bit: (field, 1 << n) for field, bits in PUBLISHED.items()
                     for n, bit in enumerate(bits)}

    labels = {"destination": "destination", "source": "source 1", "immediate": "source 2",
              "subtract": "opcode"}
    assert all(rows[bit]["known_as"] == labels[field] for bit, (field, _) in found.items())
    # With nothing pending, a wait does nothing.
    assert {(row["known_as"], row["effect"]) for row in rows[12:18]} == {("wait", "none")}
    assert {row["effect"] for row in rows if not row["known_as"]} == {"fault"}


def test_a_record_is_probed_by_name_or_by_any_address_in_it(probe, addition):
    by_name = probe(addition, "CDM_launch")
    rows = {}
    for row in by_name["bits"]:
        rows.setdefault(row["known_as"], row)
    assert rows["launch_offset"]["effect"] == "fault"
    assert rows[None]["effect"] == "fault"
    inside = hex(int(by_name["target"]["address"], 16) + 3)
    assert probe(addition, inside, "--bits", "4-6")["bits"] == by_name["bits"][4:7]


def test_a_loop_that_no_longer_ends_is_a_hang(quince, capture):
    trace = capture(["mov r0, #0", "top: iadd r0, r0, #1", "pcmp r0, #3 cc=ult", "while",
                     "jmp_any top", "pop n=2", "mov r1, #0", "st u0:u1, r1, r0 fmt=i32", "stop"], 1)
    lines = quince("probe", trace, "iadd", "--bits", "50-51").stdout.splitlines()
    assert lines[3].split() == ["50", "source", "2", "hang", "(timeout)"]
    assert lines[4].split() == ["51", "source", "2", "none"]
    assert lines[-2:] == ["none     51", "hang     50"]


def test_without_a_target_the_choices_are_listed(probe, addition):
    texts = [target["text"] for target in probe(addition)]
    assert "cdm_launch" in texts and "iadd r2, r4, #5" in texts


@pytest.mark.parametrize("arguments, message", [
    (["st"], "'st' fits 4; give the address of one"),
    (["iad"], "has no instruction or record 'iad'"),
    (["0x10"], "has no instruction or record '0x10'"),
    (["iadd", "--bits", "80-"], "has only bits 0 to 79"),
    (["iadd", "--bits", "x"], "--bits takes a number or a range"),
    (["iadd", "--submission", "1"], "there is no submission 1"),
    (["iadd", "--device", "/dev/null"], "cannot use /dev/null"),
])
def test_bad_usage_is_explained(quince, addition, arguments, message):
    result = quince("probe", addition, *arguments)
    assert result.returncode == 2 and message in result.stderr


def test_what_cannot_be_probed_is_refused(quince, capture):
    trace = capture(["iadd r0, r1, #1", "stop"], 1, provokes=["job-stopped"])
    result = quince("probe", trace, "iadd")
    assert result.returncode == 1 and "fails with no bit flipped: unwritten-read" in result.stderr
    result = quince("probe", capture(["stop"], 1, level="firmware"), "stop")
    assert result.returncode == 2 and "needs a trace of the UAPI level" in result.stderr
