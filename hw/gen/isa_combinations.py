"""Reads hw/isa/combinations.toml: which operands have run together in each form."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from isa_forms import Form, load_forms
from isa_model import (EVIDENCE, DataError, has_run, load, load_enumerations, load_members,
                       weakest)
from isa_operands import KINDS, Layout

MAX_CONDITIONS = 2


@dataclass
class Combination:
    """Each operand is of one of its kinds, and each member that is named has one of its values."""

    kinds: list[list[str]]
    conditions: dict[str, dict[str, int]]
    evidence: str


def member_values(member: str, text: str) -> dict[str, int]:
    table = load_enumerations().get(load_members()[member].type)
    return {name: table.value(name).value if table else int(name) for name in text.split()}


def kinds_of(layouts: list[Layout]) -> list[str]:
    return [kind for kind in KINDS if any(layout.kind == kind for layout in layouts)]


def make_combination(form: Form, row: dict[str, Any]) -> Combination | None:
    """None if the row is for the form's twin, whose destination is of another kind."""
    kinds = [each.split() for each in row["operands"].split(",")]
    conditions = {key: member_values(key, text) for key, text in row.items()
                  if key not in ("forms", "operands", "evidence")}
    if len(kinds) != len(form.operands) or len(conditions) > MAX_CONDITIONS:
        raise DataError(f"{form.key} has other operands or fewer members than {row}")
    fits = set(kinds[0]) & set(kinds_of(form.operands["D"]))
    if not fits and form.publishes != ("P" in kinds[0]):
        return None
    for wanted, (name, layouts) in zip(kinds, form.operands.items()):
        if strays := set(wanted) - set(kinds_of(layouts)):
            raise DataError(f"{form.key}: {name} cannot be of kind {strays}")
    return Combination(kinds, conditions, weakest(form.spec["evidence"], row.get("evidence", "D")))


def default_combinations(form: Form) -> list[Combination]:
    """A form with no rows has run with whole registers, wherever its scheme gives a choice. One
    that no driver uses has its own mark with any operands."""
    mark = form.spec["evidence"]
    if form.publishes and has_run(mark):
        return []
    described = form.spec.get("operands", {})
    seen = [[layout for layout in layouts if layout.kind == "G" or not has_run(mark)
             or name not in described or described[name][0]["scheme"] not in ("v", "w")]
            for name, layouts in form.operands.items()]
    kinds = list(map(kinds_of, seen))
    run = [kinds_of([each for each in layouts if has_run(each.evidence)]) for layouts in seen]
    if not has_run(mark):
        return [Combination(kinds, {}, mark)]
    if sum(len(each) > 1 for each in run) > 1:
        raise DataError(f"combinations.toml must say which operands of {form.key} ran together")
    return [Combination(run, {}, mark)] + [Combination(kinds, {}, "O")] * (run != kinds)


@cache
def load_rows() -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = load("combinations.toml")["rows"]
    named = {key for row in rows for key in row["forms"].split()}
    if strays := named - {form.key for form in load_forms()}:
        raise DataError(f"combinations.toml: there is no form {strays}")
    return rows


def combinations(form: Form) -> list[Combination]:
    """The best known first."""
    if "proven" in form.spec:
        raise DataError(f"{form.key}: the kinds that have run belong in combinations.toml")
    rows = [row for row in load_rows() if form.key in row["forms"].split()]
    found = [each for row in rows if (each := make_combination(form, row))]
    return sorted(found if rows else default_combinations(form),
                  key=lambda each: list(EVIDENCE).index(each.evidence))
