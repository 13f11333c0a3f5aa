"""Builds the libFuzzer targets with ASan and UBSan, and runs them one after another."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from tests.isa.examples import pairs, programs

ROOT = Path(__file__).resolve().parents[2]
OBJECTS = ROOT / "build/objects-nogl-fuzz-address-undefined"
TARGETS = ["decoder", "assembler", "cases", "ioctls", "streams", "traces"]
LONGEST_INPUT_B = 1024
LONGEST_TRACE_B = 16384
EXAMPLE_CASE = {"name": "example", "asm": ["stop"], "threads": [4], "uniforms": {"u4": "1"},
                "buffers": [{"slot": 0, "words": ["ff", 0]}], "expect": [{"slot": 0, "words": [1]}]}


def recorded_cases() -> list[bytes]:
    folder = os.environ.get("QUINCE_VECTORS")
    return Path(folder, "programs.jsonl").read_bytes().splitlines() if folder else []


def first_inputs(target: str) -> list[bytes]:
    texts = ["\n".join(lines).encode() for _, _, lines in programs()]
    if target == "streams":
        return [bytes([job]) for job in range(16)] + [bytes([job, area] + [2] * 7)
                                                      for job in (0, 1) for area in range(11)]
    if target == "traces":
        return [path.read_bytes() for path in sorted(ROOT.glob("tests/trace/*.qtrace"))]
    if target == "cases":
        return [json.dumps(EXAMPLE_CASE).encode(), *recorded_cases()]
    if target == "ioctls":
        return [bytes([request, 0]) for request in range(32)]
    if target == "assembler":
        rows = [*(cell for row in pairs("encodings.txt") for cell in row),
                *(text for text, _ in pairs("refused.txt"))]
        return texts + [row.encode() for row in rows]
    command = [str(OBJECTS / "src/tools/cli/quince"), "asm", "--binary", "-"]
    return [*(subprocess.check_output(command, input=text) for text in texts),
            *(bytes.fromhex(code) for code, _ in pairs("encodings.txt")),
            *(bytes.fromhex(json.loads(case)["code"]) for case in recorded_cases())]


def fuzz(target: str, seconds: int) -> bool:
    corpus = ROOT / "build/fuzz" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for index, data in enumerate(first_inputs(target)):
        (corpus / f"first-{index}").write_bytes(data)
    longest_B = LONGEST_TRACE_B if target == "traces" else LONGEST_INPUT_B
    result = subprocess.run(
        [str(OBJECTS / f"tests/fuzz/fuzz_{target}"), str(corpus),
         f"-max_total_time={seconds}", f"-max_len={longest_B}", "-verbosity=0",
         "-print_funcs=0", "-print_final_stats=1", f"-artifact_prefix={corpus}-"],
        env=dict(os.environ, QUINCE_DEBUG="interp,baseline",
                 UBSAN_OPTIONS="halt_on_error=1:print_stacktrace=1"),
        check=False)
    print(f"{target}: {'failed' if result.returncode else 'clean'}", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
    arguments = parser.parse_args()
    if not set(arguments.targets) <= set(TARGETS):
        parser.error(f"the targets are {', '.join(TARGETS)}")
    if subprocess.run(["make", "GL=0", "FUZZ=1", "fuzzers"], cwd=ROOT, check=False).returncode:
        return 2
    clean = [fuzz(target, arguments.seconds) for target in arguments.targets or TARGETS]
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
