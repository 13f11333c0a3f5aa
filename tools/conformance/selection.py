"""Which cases of a suite a run takes."""

import hashlib
import re
import zlib
from dataclasses import dataclass
from typing import Iterable


def sample(cases: Iterable[str], one_in: int) -> list[str]:
    """Picks by a hash of the name: lists repeat with short periods, which a stride would hit."""
    return [case for case in cases if zlib.crc32(case.encode()) % one_in == 0]


@dataclass(frozen=True)
class Selection:
    match: re.Pattern[str] | None = None
    names: frozenset[str] | None = None
    one_in: int = 1
    shard: tuple[int, int] = (0, 1)  # index, count

    # Only for Vulkan's list.
    seed: int = 1
    uniform: bool = False  # all groups are thinned alike
    groups: tuple[str, ...] = ()

    @property
    def is_by_name(self) -> bool:
        return bool(self.match or self.names is not None or self.groups)

    def _is_in_shard(self, case: str) -> bool:
        """By a hash that is independent of any sample."""
        index, count = self.shard
        return count == 1 or int.from_bytes(hashlib.sha1(case.encode()).digest()) % count == index

    def narrow(self, cases: Iterable[str]) -> list[str]:
        """Applies all but the sampling."""
        return [case for case in cases
                if (self.names is None or case in self.names)
                and (not self.match or self.match.search(case)) and self._is_in_shard(case)]
