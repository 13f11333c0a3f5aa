"""Bit positions in an instruction, as hw/isa spells them."""

from isa_model import DataError

RANGE_MARKS = {"+": "D+", "*": "O", "?": "I"}


def positions(text: str) -> list[int]:
    """The bits of "4-7,22-23*", lowest first."""
    bits: list[int] = []
    for part in filter(None, text.split(",")):
        first, _, last = part.rstrip("".join(RANGE_MARKS)).partition("-")
        bits += range(int(first), int(last or first) + 1)
    return bits


def mask_of(bits: list[int]) -> int:
    return sum(1 << bit for bit in set(bits))


def mask(text: str) -> int:
    return mask_of(positions(text))


def marked(text: str) -> dict[str, int]:
    """The bits of each evidence mark that the ranges carry."""
    return {mark: mask(",".join(part for part in text.split(",") if part.endswith(sign)))
            for sign, mark in RANGE_MARKS.items()}


class Pattern:
    """Required values of some bits."""

    def __init__(self, text: str = "") -> None:
        """Reads "0-2:4 15:0". A later entry overrides, and one with no value frees its bits."""
        self.mask = self.value = 0
        for entry in text.replace(";", " ").split():
            bits, value = entry.split(":")
            self.mask &= ~mask(bits)
            self.value &= ~mask(bits)
            if value:
                self.require(positions(bits), int(value, 0))

    def require(self, bits: list[int], value: int) -> None:
        if value >> len(bits):
            raise DataError(f"{value} does not fit in bits {bits}")
        self.mask |= mask_of(bits)
        self.value |= sum((value >> index & 1) << bit for index, bit in enumerate(bits))


def spans(bits: list[int]) -> list[tuple[int, int]]:
    """Runs of (first bit, width), none of which crosses a multiple of 64."""
    runs: list[tuple[int, int]] = []
    for bit in bits:
        if runs and sum(runs[-1]) == bit and bit % 64:
            runs[-1] = (runs[-1][0], runs[-1][1] + 1)
        else:
            runs.append((bit, 1))
    return runs
