"""The little Markdown that the reference pages need."""

from collections.abc import Iterable, Sequence

NOTICE = "<!-- Written by `make reference` from the data in hw/. Edit that, not this. -->"


def code(text: object) -> str:
    return f"`{text}`"


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """A table and a blank line; nothing if there are no rows. Empty columns are left out."""
    body = [[str(cell).replace("|", "\\|") for cell in row] for row in rows]
    used = [index for index in range(len(header)) if any(row[index] for row in body)]
    lines = [[row[index] for index in used] for row in (header, ["---"] * len(header), *body)]
    return [*(f"| {' | '.join(line)} |" for line in lines), ""] if body else []


def page(title: str, lines: Iterable[str]) -> str:
    return "\n".join([NOTICE, f"# {title}", "", *lines]).rstrip() + "\n"
