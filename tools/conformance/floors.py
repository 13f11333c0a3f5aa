"""The fewest passes that a list, or a part of one, may have. A feature that is lost turns passes
into skips, which an expectation may well cover."""

from collections import Counter
from dataclasses import dataclass
from math import exp, lgamma

from tools.conformance.results import GOOD

# The chance that a sound build misses the floor of a sample that nobody has run before.
FALSE_ALARMS = 1e-6


@dataclass(frozen=True)
class Floor:
    passes: int
    cases: int  # in the whole list


@dataclass(frozen=True)
class Verdict:
    suite: str
    passed: int
    floor: int | None
    why_none: str = ""

    @property
    def holds(self) -> bool:
        return self.floor is None or self.passed >= self.floor

    def __str__(self) -> str:
        if self.floor is None:
            return f"{self.suite}: no floor of passes applies, as {self.why_none}"
        return (f"{self.suite}: {self.passed} passed, "
                f"{'which meets' if self.holds else 'BELOW'} the floor of {self.floor}")


def log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def fewest_in_any_part(floor: Floor, selected: int) -> int:
    """Even if the part holds every case that need not pass."""
    return max(0, selected - (floor.cases - floor.passes))


def fewest_in_fair_part(floor: Floor, selected: int) -> int:
    """Cases that a hash picks are a draw without replacement, so passes are hypergeometric."""
    chance = 0.0
    for passes in range(fewest_in_any_part(floor, selected), min(selected, floor.passes) + 1):
        chance += exp(log_choose(floor.passes, passes)
                      + log_choose(floor.cases - floor.passes, selected - passes)
                      - log_choose(floor.cases, selected))
        if chance > FALSE_ALARMS:
            break
    return passes


def judge(suite: str, floor: Floor | None, listed: int, statuses: Counter[str],
          is_fair: bool) -> Verdict:
    """`listed` counts the whole list. A part is fair if only chance chose it."""
    passed, selected = sum(statuses[status] for status in GOOD), statuses.total()
    if floor is None:
        return Verdict(suite, passed, None, "the expectations give none")
    if floor.cases != listed:
        return Verdict(suite, passed, None,
                       f"it was counted on a list of {floor.cases} cases, and this has {listed}")
    fewest = (fewest_in_fair_part if is_fair else fewest_in_any_part)(floor, selected)
    if not fewest:
        return Verdict(suite, passed, None, f"all {selected} selected cases could be among the "
                       f"{floor.cases - floor.passes} that need not pass")
    return Verdict(suite, passed, fewest)
