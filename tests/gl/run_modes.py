"""Runs the OpenGL ES tests in every way that the stack can run, and compares their pixels."""
import os
import subprocess
import sys

# Name, environment, and whether the heavy tests run too. The first is the reference.
MODES = [
    ("default", {"QUINCE_THREADS": "2"}, True),
    ("one thread", {"QUINCE_THREADS": "1"}, False),
    ("interp", {"QUINCE_DEBUG": "interp"}, False),
    ("jit", {"QUINCE_DEBUG": "jit"}, False),
    ("spill", {"QUINCE_DEBUG": "spill"}, False),
    ("partial", {"QUINCE_DEBUG": "partial"}, False),
    ("sync", {"QUINCE_DEBUG": "sync"}, False),
]
SKIPPED = 77


def run(quince: str, program: str, environment: dict[str, str], heavy: bool) -> dict[str, str]:
    """Gives each test's digest. Ends the process if a test fails or the stack complains."""
    command = [quince, "run", "--device", "sim", "--", program] + ([] if heavy else ["--light"])
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if result.returncode != 0 or "quince:" in result.stderr:
        sys.exit(f"with {environment}:\n{result.stdout}{result.stderr}")
    lines = (line.split() for line in result.stdout.splitlines())
    return {words[1]: words[2] for words in lines if words[:1] == ["digest"]}


def main() -> int:
    quince = os.environ.get("QUINCE")
    if not quince:
        print("QUINCE must name the staged quince command; `make test` sets it")
        return SKIPPED
    reference: dict[str, str] = {}
    failed = False
    for name, environment, heavy in MODES:
        digests = run(quince, sys.argv[1], environment, heavy)
        reference = reference or digests
        different = [test for test, digest in digests.items() if reference[test] != digest]
        print(f"{name}: {len(digests)} tests, {len(different)} with other pixels", *different)
        failed = failed or bool(different) or not digests
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
