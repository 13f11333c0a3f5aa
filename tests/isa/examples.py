"""Reads the example files of this folder, for its tests and for the fuzzers' first inputs."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def content_lines(name: str) -> list[str]:
    lines = (FOLDER / name).read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def pairs(name: str) -> list[tuple[str, str]]:
    """The two columns of encodings.txt or refused.txt."""
    rows = [line.split("|") for line in content_lines(name)]
    return [(left.strip(), right.strip()) for left, right in rows]


def programs() -> list[tuple[str, str, list[str]]]:
    """The stage, the title and the lines of each program in hazards.txt."""
    found: list[tuple[str, str, list[str]]] = []
    for line in content_lines("hazards.txt"):
        if line.startswith("== "):
            stage, _, title = line[3:].partition(": ")
            found.append((stage, title, []))
        else:
            found[-1][2].append(line)
    return found
