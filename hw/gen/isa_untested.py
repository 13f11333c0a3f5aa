"""For the page of assumptions: all that the compiler may emit and no conformance run has used."""

from typing import Iterator

from isa_combinations import combinations
from isa_forms import Form, load_forms
from isa_model import has_run, load_enumerations, load_members
from isa_reference import describe_combination
from markdown import code, table


def is_untested(mark: str) -> bool:
    return has_run(mark) and mark != "D"


def untested_parts(form: Form) -> Iterator[tuple[str, str]]:
    """Each part with its mark. For a form that is itself untested, only its combinations."""
    for each in combinations(form):
        if is_untested(each.evidence):
            yield describe_combination(each), each.evidence
    if form.spec["evidence"] != "D" or not any(has_run(c.evidence) for c in combinations(form)):
        return
    for name, layouts in form.operands.items():
        for layout in layouts:
            if is_untested(layout.evidence):
                yield f"{name} of kind {code(layout.kind)}", layout.evidence
        if any(layout.covered & form.marks["D+"] for layout in layouts):
            yield f"some bits of {name}", "D+"
    for field in form.fields:
        key = code(load_members()[field.member].key)
        if any(form.marks["D+"] >> bit & 1 for bit in field.bits):
            yield f"the bits of {key} set", "D+"
        values = load_enumerations()[field.table].values if field.table else []
        for mark in dict.fromkeys(each.evidence for each in values if is_untested(each.evidence)):
            names = [code(each.name) for each in values
                     if each.evidence == mark and each.code >> len(field.bits) == 0]
            if names and not form.publishes:
                yield f"{key} = {', '.join(names)}", mark


def untested_forms() -> list[str]:
    rows = {(form.key, form.topic, part, mark): None
            for form in load_forms() for part, mark in untested_parts(form)}
    return table(["Form", "With", "Evidence"],
                 [[f"[{code(key)}](isa-{topic}.md)", part, mark]
                  for key, topic, part, mark in rows])
