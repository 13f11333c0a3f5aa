#!/usr/bin/env python3
"""Writes the hardware reference, docs/reference, from the data in hw/."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

from assumptions import load_assumptions
from facts import MARKS, DataError
from isa_reference import instruction_pages
from isa_untested import untested_forms
from load_facts import Group, load_groups, read_toml
from markdown import NOTICE, code, page, table
from packet_reference import facts_in_use, group_page

HW = Path(__file__).resolve().parent.parent
UNPROVEN_MARKS = ("I", "O")
LESS_TESTED_MARKS = ("D+", "D*", "Dv")

NOTATION = """\
Everything is little-endian. `w2` is the third 32-bit word of a record, and `w2[4:7]` its bits 4
to 7; a range may run on into the next word. Where a field has several ranges, its lowest bits come
first. Bits that are not listed are zero, and the simulator refuses a record in which they are not.
Names end in their unit: `_B` bytes, `_px` pixels, `_el` elements.

Two public kernel drivers, A and G, fill the firmware's objects differently. The tables give A's
values, and G's where they differ. Quince takes G's in the rows marked ★. `compact(x)` is x less
`compact_base`."""


def facts_with_marks(groups: list[Group], marks: tuple[str, ...]) -> list[str]:
    names = defaultdict(list)
    for group in groups:
        for topic in group.topics:
            for owner, fact in facts_in_use(topic):
                if fact.evidence in marks:
                    place = f"[{topic.title}]({group.name}.md)"
                    names[place, owner and code(owner), fact.evidence].append(code(fact.name))
    return table(["Topic", "In", "Facts", "Evidence"],
                 [[place, owner, ", ".join(facts), mark]
                  for (place, owner, mark), facts in names.items()])


def stated_assumptions(root: Path, who: str) -> list[str]:
    return table(["Topic", "Name", "Assumption", "Basis", "Evidence"],
                 [[entry.topic, code(entry.id), entry.claim, entry.basis, entry.evidence]
                  for entry in sorted(load_assumptions(root), key=lambda entry: entry.topic)
                  if entry.who == who])


def settled_assumptions(root: Path) -> list[str]:
    return table(["Name", "Claim", "What shows it", "Source", "Evidence"],
                 [[code(entry.id), entry.claim, entry.basis, entry.source, entry.evidence]
                  for entry in load_assumptions(root) if entry.who == "settled"])


def assumptions_page(root: Path, groups: list[Group]) -> str:
    count = sum(entry.who == "driver" for entry in load_assumptions(root))
    return page("Assumptions", [
        "Quince has not run on silicon. Its driver and its simulator share the data in `hw/`, so "
        "they would share a mistake in it. These are the first things to check on a real GPU. The "
        "[index](README.md) explains the marks.", "",
        "## Behaviour that the driver depends on", "",
        f"No run on silicon has shown these {count}.", "", *stated_assumptions(root, "driver"),
        "## Behaviour that others have shown", "",
        "The driver relies on these too. Each has been seen on an M4, though not with Quince, so "
        "`quince check` still tests it.", "", *settled_assumptions(root),
        "## Facts in use that were only observed or inferred", "",
        *facts_with_marks(groups, UNPROVEN_MARKS),
        "## Facts in use that have run, but in no conformance run", "",
        *facts_with_marks(groups, LESS_TESTED_MARKS),
        "## Instructions that have run, but in no conformance run", "",
        "The compiler may emit these, and otherwise only what has been through such a run. With "
        "`QUINCE_DEBUG=proven` it takes one only where nothing else does the job. "
        "[The data's guide](../../hw/isa/README.md#combinations) explains the operands.", "",
        *untested_forms(),
        "## Choices of the simulator", "",
        "The driver does not depend on these, but results on silicon may differ where they apply.",
        "", *stated_assumptions(root, "simulator")])


def index_page(root: Path, pages: dict[str, str]) -> str:
    sources = read_toml(root / "sources.toml")
    titles = {name: next(line[2:] for line in text.splitlines() if line.startswith("# "))
              for name, text in pages.items()}
    return page("Apple9 hardware reference", [
        "What Quince knows of the GPU of the M4 and the A18 Pro. Others measured and published all "
        "of it; this project has measured nothing on silicon.", "",
        *(f"- [{title}]({name})" for name, title in titles.items()), "",
        "## Notation", "", NOTATION, "",
        "## Evidence", "", *table(["Mark", "Meaning"], [[code(m), t] for m, t in MARKS.items()]),
        "## Sources", "",
        *table(["Name", "Work"], [[name, f"[{source['title']}]({source['url']})"]
                                  for name, source in sources.items()])])


def all_pages(root: Path) -> dict[str, str]:
    groups = load_groups(root)
    pages = instruction_pages() | {f"{group.name}.md": group_page(group) for group in groups}
    pages["assumptions.md"] = assumptions_page(root, groups)
    return pages | {"README.md": index_page(root, pages)}


def stale_pages(pages: dict[str, str], folder: Path) -> list[str]:
    """Pages that differ from the data, or that were generated once and no longer are."""
    present = {path.name: path.read_text("utf-8") for path in folder.glob("*.md")}
    return sorted(name for name in pages.keys() | present.keys()
                  if pages.get(name) != present.get(name)
                  and (name in pages or present[name].startswith(NOTICE)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if a page is stale")
    parser.add_argument("--data", type=Path, default=HW, help="the hw folder")
    parser.add_argument("--output", type=Path, default=HW.parent / "docs/reference")
    arguments = parser.parse_args()
    try:
        pages = all_pages(arguments.data)
    except DataError as error:
        print(error, file=sys.stderr)
        return 2

    stale = stale_pages(pages, arguments.output)
    if arguments.check and stale:
        print(f"{arguments.output}: {', '.join(stale)} out of date; run 'make reference'",
              file=sys.stderr)
        return 1
    for name in stale:
        arguments.output.mkdir(parents=True, exist_ok=True)
        if name in pages:
            (arguments.output / name).write_text(pages[name], "utf-8")
        else:
            (arguments.output / name).unlink()
    return 0


if __name__ == "__main__":
    sys.exit(main())
