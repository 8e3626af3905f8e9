"""The admin's rule file."""
from dataclasses import dataclass

from hardware import FIXED_BUS

FEWEST_RAILS = 2


@dataclass(frozen=True)
class Rules:
    stem: str = 'rail'
    start: int = 0
    fixed: str = 'mgmt'
    typo: bool = False
    revision: int = 0  # only in a comment

    def lines(self) -> list[str]:
        key = 'bord_id' if self.typo else 'board_id'
        return [f'# revision {self.revision}',
                f'{self.fixed} pci=0000:{FIXED_BUS:02x}:00.0',
                f'{self.stem}{{n}} {key}=MT_0000000225 kind=physical start={self.start} expect={FEWEST_RAILS}',
                'port{n} board_id=MT_0000000359',
                '{pf}v{vf} kind=vf']

    def counts_like(self, other: 'Rules') -> bool:
        return (self.stem, self.start) == (other.stem, other.start)

    def names_like(self, other: 'Rules') -> bool:
        return self.counts_like(other) and self.fixed == other.fixed
