"""The hazard checker reports the right rule at the right instruction, and nothing else."""

import json
import re

import pytest

from tests.isa.examples import FOLDER, programs

PROGRAMS = programs()
# These need a launch state: test_program.c trips them.
RULES_OF_LIMITS = {"publication-range", "frame-range", "coefficient-range"}


def check(quince, stage, lines, option="--check"):
    result = quince("asm", option, "--json", "--stage", stage, "-", input="\n".join(lines))
    assert result.stderr == ""
    hazard = json.loads(result.stdout)["hazard"]
    assert result.returncode == (1 if hazard else 0)
    return hazard


@pytest.mark.parametrize("stage, title, lines", PROGRAMS, ids=[title for _, title, _ in PROGRAMS])
def test_example(quince, stage, title, lines):
    hazard = check(quince, stage, lines)
    marked = [index for index, line in enumerate(lines) if "; ! " in line]
    if not marked:
        assert hazard is None
        marked = [index for index, line in enumerate(lines) if "; ? " in line]
        hazard = check(quince, stage, lines, "--proven") if marked else None
    if not marked:
        for index in (index for index, line in enumerate(lines) if line.endswith("; needed")):
            assert check(quince, stage, lines[:index] + lines[index + 1:]), lines[index]
        return
    code_lines = quince("asm", "-", input="\n".join(lines)).stdout.splitlines()
    offset = sum(len(line.split()) for line in code_lines[:marked[0]])
    assert hazard and (hazard["rule"], hazard["offset"]) == (lines[marked[0]].split()[-1], offset)


def test_every_rule_is_tripped_and_documented():
    root = FOLDER.parent.parent
    rules = set(re.findall(r'\] = "([a-z-]+)"', (root / "src/isa/hazard.c").read_text()))
    tripped = {line.split()[-1] for _, _, lines in PROGRAMS for line in lines
               if "; ! " in line or "; ? " in line}
    assert rules == tripped | RULES_OF_LIMITS | {"checker-limit"}
    manual = (root / "docs/shader-tools.md").read_text()
    assert {rule for rule in rules if f"`{rule}`" not in manual} == set()


def nested_ifs(depth, body):
    return ["pcmp u0, #0 cc=ieq", "if"] * depth + body + ["pop"] * depth + ["stop"]


def test_the_deepest_nesting_that_has_run_passes(quince):
    assert check(quince, "compute", nested_ifs(256, [])) is None
    assert check(quince, "compute", nested_ifs(257, []))["rule"] == "mask-nesting"


def test_too_much_state_ends_in_a_report(quince):
    body = ["save f2047, #0", "wait wait=1"] + ["if p=6", "pop"] * 100
    assert check(quince, "compute", nested_ifs(250, body))["rule"] == "checker-limit"


def test_the_report_names_rule_register_and_instruction(quince):
    result = quince("disasm", "--check", "-", input="0c a0 10 26  1b 00 01 00  0e 00 00 00")
    assert result.returncode == 1
    assert result.stderr == ("quince: <stdin>: read-before-wait: r0 is read while pending on "
                             "slot 2, at +0x4: mov.4 r1, r0\n")


@pytest.mark.parametrize("rest, status", [("00 00", 0), ("0c a0 10 26  0e 00 00 00", 1)])
def test_code_after_the_program_does_not_pass_unchecked(quince, rest, status):
    result = quince("disasm", "--check", "--json", "-", input="0e 00 00 00 " + rest)
    assert result.returncode == status
    assert json.loads(result.stdout).get("unchecked_from") == (4 if status else None)
