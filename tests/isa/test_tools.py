"""quince asm and quince disasm, as a user meets them."""

import json
import random

import pytest

from tests.isa.examples import FOLDER, pairs

LOOP = """\
    movi.2 r0, #0
L1:
    iadd r0, r0.rel, #1
    pcmp.6 r0, #9 cc=ult p=0
    while n=2 p=0
    jmp_any L1
    pop n=2
    stop
"""
SHORT = bytes.fromhex("fc7f0e000000")
MIB = 1 << 20


def assemble(quince, text):
    data = text if isinstance(text, bytes) else text.encode()
    result = quince("asm", "--binary", "-", input=data)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout


def test_encodings_in_both_directions(quince):
    cases = pairs("encodings.txt")
    listing = quince("disasm", "--json", "-", input="\n".join(code for code, _ in cases))
    lines = json.loads(listing.stdout)["instructions"]
    assert [(line["bytes"], line["text"]) for line in lines] == cases
    code = quince("asm", "-", input="\n".join(text for _, text in cases))
    assert code.stdout.splitlines() == [code for code, _ in cases]


def test_what_only_apple_shows_is_not_proven(quince):
    section = (FOLDER / "encodings.txt").read_text().partition("# Only Apple's code")[2]
    code = [line.partition("|")[0] for line in section.splitlines()[1:]]
    result = quince("disasm", "--json", "-", input="\n".join(code))
    lines = json.loads(result.stdout)["instructions"]
    assert len(lines) == len(code) > 20
    assert [line for line in lines if line["evidence"] not in ("O", "I")] == []


@pytest.mark.parametrize("text, error", pairs("refused.txt"))
def test_refused(quince, text, error):
    result = quince("asm", "-", input=f"wait\r\n\r\n{text}\r\nstop\r\n")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith(f"quince: <stdin>:3:{error}")


def test_labels_come_back(quince):
    assert quince("disasm", "-", input=assemble(quince, LOOP)).stdout.decode() == LOOP


@pytest.mark.parametrize("short, full", [
    ("else", "else n=1 p=6"),
    ("xor r1, r2, r3", "bitop r1, r2, r3 tt=6"),
    ("mov r1, #-1", "movi.8 r1, #0xffffffff"),
    ("mov r1, #1.5", "movi.8 r1, #0x3fc00000"),
    ("fmul r1, #2, r3", "fmul.6 r1, #0x40000000, r3"),
    ("fmul r1, #5e-1.neg, r3", "fmul.8 r1, #0.5.neg, r3"),
    ("hadd r1l, r2l, r3l", "hadd.6 r1l, r2l, r3l"),
    ("ld r4, u0:u1, r1 fmt=i32x2", "ld r4..r5, u0:u1, r1 fmt=0x19 step=1 slot=1"),
    ("  FADD\tR1 ,R2.REL,r3  Wait = 1 , 2 SAT // sum", "fadd r1, r2.rel, r3 sat wait=1,2"),
    ("# note\n.top : jmp_any .top ; again", "jmp_any disp=0"),
])
def test_shorthand(quince, short, full):
    assert assemble(quince, short) == assemble(quince, full)


@pytest.mark.parametrize("saved", [
    LOOP.replace("\n", "\r\n").encode(), LOOP.replace("\n", "\r").encode(),
    LOOP.encode("utf-8-sig"), LOOP.encode("utf-16"), LOOP.replace(" ", "\u00a0").encode(),
    LOOP.rstrip().encode(), LOOP.replace("\n", " ; caf\u00e9\n").encode("latin-1"),
], ids=["crlf", "cr", "bom", "utf-16", "no-break", "no-last-newline", "latin-1"])
def test_text_as_people_save_it(quince, saved):
    assert assemble(quince, saved) == assemble(quince, LOOP)


@pytest.mark.parametrize("pasted", [
    b"fc7f0e000000", b"FC 7F\r\n0E 00 00 00\r\n", b"0xfc, 0X7F,\n0xe, 0x0, 0x00, 0x00,",
    b"{ 0xfc, 0x7f, /* stop */ 0x0e, 0x00, 0x00, 0x00 };", b'"\\xfc\\x7f\\x0e\\x00\\x00\\x00"',
    b"0000: fc7f # move\n0002:\t0e00 0000 // stop", "fc 7f 0e 00 00 00".encode("utf-8-sig"),
    "fc 7f 0e 00 00 00".encode("utf-16"), SHORT,
])
def test_hex_as_people_paste_it(quince, pasted):
    assert quince("disasm", "-", input=pasted).stdout == b"    movi.2 r15, #127\n    stop\n"


@pytest.mark.parametrize("pasted, error", [
    ("fc 7f\n0e 0g", "2:5: 'g' is not a hex digit"),
    ("fc7f0", "1:1: 'fc7f0' has an odd number of hex digits"),
    ("/* \u00e9 */ fc - 7f", "1:12: expected hex digits, but found '-'"),
    ("0x", "1:3: expected hex digits, but the line ends"),
])
def test_bad_hex(quince, pasted, error):
    result = quince("disasm", "-", input=pasted)
    assert (result.returncode, result.stderr) == (2, f"quince: <stdin>:{error}\n")


def test_any_bytes_survive(quince):
    code = random.Random(1).randbytes(20001)
    text = quince("disasm", "--binary", "--bytes", "-", input=code).stdout
    assert b"unknown=" in text and b".bytes" in text
    assert assemble(quince, text) == code


def test_a_launch_program_writes_uniforms(quince):
    assert quince("disasm", "-s", "launch", "-", input="3b0a0904").stdout.strip() == \
        "mov.4 u3, r5.rel"


def test_files(quince, tmp_path):
    source, code = tmp_path / "loop.s", tmp_path / "loop.bin"
    source.write_text(LOOP)
    assert quince("asm", source, "-o", code).returncode == 0
    assert quince("disasm", code).stdout == LOOP
    assert json.loads(quince("asm", "--json", source).stdout) == {
        "size": code.stat().st_size, "code": code.read_bytes().hex()}

    source.write_text("stop now")
    result = quince("asm", source, "-o", code)
    assert result.stderr.startswith(f"quince: {source}:1:6: ")
    assert quince("disasm", code).stdout == LOOP


def test_empty_input_is_an_empty_program(quince):
    assert assemble(quince, "") == b""
    assert json.loads(quince("disasm", "--json", "-", input="").stdout)["instructions"] == []


@pytest.mark.parametrize("command, data", [
    ("disasm", bytes(4 * MIB + 1)), ("disasm", b"00" * (4 * MIB + 1)),
    ("asm", b".bytes " + b"00" * (4 * MIB + 1)),
], ids=["binary", "hex", "text"])
def test_the_limit_of_size(quince, command, data):
    result = quince(command, "-", input=data)
    assert result.returncode == 2 and b"longer than the limit of 4 MiB" in result.stderr


@pytest.mark.parametrize("arguments", [
    ["asm"], ["disasm", "a", "b"], ["disasm", "--hex", "--binary", "-"], ["asm", "--fast", "-"],
    ["asm", "--stage", "mesh", "-"], ["disasm", "no-such-file"], ["asm", "--json", "--hex", "-"],
])
def test_bad_usage(quince, arguments):
    result = quince(*arguments)
    assert (result.returncode, result.stdout) == (2, "") and result.stderr
