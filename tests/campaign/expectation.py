"""What the host must show after a step."""
from dataclasses import dataclass, field

QUIET_PERIOD = 5
DEADLINE = 120


@dataclass(frozen=True, order=True)
class Finding:
    severity: str
    code: str
    device: str = '*'  # a glob; a finding about no device has ''

    def __str__(self) -> str:
        return f'{self.severity} {self.code}' + (f' ({self.device})' if self.device not in ('', '*') else '')


@dataclass(frozen=True)
class Opening:
    """Why names are provisional. Steps count from the boot, which is step 0."""
    first_arrival: int
    last_arrival: int
    awaiting: bool
    perhaps_over: bool = False  # a card has left during the quiet period, or just after it


@dataclass
class Expectation:
    names: dict[str, str]  # a glob for each address
    findings: set[Finding] = field(default_factory=set)
    once_settled: set[Finding] = field(default_factory=set)
    tolerated: set[Finding] = field(default_factory=set)  # where the manual allows either
    opening: Opening | None = None
