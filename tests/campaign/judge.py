"""Holds what the guest showed against what the model wants.

It tolerates these:
- unsettled may be there or not while the guest's clock leaves open whether names are final.
- A killed apply may have done all or nothing, and a killed helper may cost one repair.
- order may be lacking while a counted card or a GPU's card is absent, or the rules in force have an error.
- A dead card may be reported twice, by its name and as a function with no RDMA device.
- reassigned may or may not outlast an apply that numbers the cards anew.
- A card whose name is stolen may have any of the kernel's names.
"""
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase

from expectation import DEADLINE, QUIET_PERIOD, Expectation, Finding, Opening
from script import Step

UNSETTLED = Finding('error', 'unsettled')


class Breach(Enum):
    WRONG_NAME = 'wrong names'
    FALSE_ALARM = 'false alarms'
    MISSED_FAULT = 'missed faults'
    BROKEN_STEP = 'broken steps'  # a command failed or hung, or the VM died


Breaches = list[tuple[Breach, str]]


@dataclass
class Observation:
    """Times are the guest's uptime, in seconds."""
    began: float
    rested: float  # udev and the service had done their work, and verify was started
    verified: float
    names: dict[str, str]
    status: int
    findings: list[Finding]
    repairs: int
    output: list[str]


def settling_window(opening: Opening, seen: list[Observation]) -> tuple[float, float]:
    """The earliest and the latest time at which names may become final. A card arrives at some time in its step."""
    first, last = seen[opening.first_arrival], seen[opening.last_arrival]
    earliest = 0 if opening.perhaps_over else first.began + DEADLINE
    if not opening.awaiting:
        return min(earliest, last.began + QUIET_PERIOD), last.rested + QUIET_PERIOD
    return earliest, DEADLINE if opening.last_arrival == 0 else last.rested + DEADLINE


def fits(found: Finding, wanted: Finding) -> bool:
    return (found.severity, found.code) == (wanted.severity, wanted.code) and fnmatchcase(found.device, wanted.device)


def judge_names(wanted: dict[str, str], found: dict[str, str]) -> Breaches:
    pairs = {address: (found.get(address, 'absent'), wanted.get(address, 'absent')) for address in wanted | found}
    return [(Breach.WRONG_NAME, f'{address} is {name}, and should be {glob}')
            for address, (name, glob) in sorted(pairs.items()) if not fnmatchcase(name, glob)]


def judge_findings(wanted: Expectation, seen: list[Observation]) -> Breaches:
    now = seen[-1]
    due = set(wanted.findings)
    allowed = wanted.findings | wanted.once_settled | wanted.tolerated
    earliest, latest = settling_window(wanted.opening, seen) if wanted.opening else (-1, -1)
    if now.verified < earliest:
        due.add(UNSETTLED)
    if now.rested <= latest:
        allowed.add(UNSETTLED)
    if not any(fits(finding, UNSETTLED) for finding in now.findings):
        due |= wanted.once_settled

    breaches = [(Breach.FALSE_ALARM, f'verify reports {finding}')
                for finding in now.findings if not any(fits(finding, each) for each in allowed)]
    breaches += [(Breach.MISSED_FAULT, f'verify does not report {each}')
                 for each in sorted(due) if not any(fits(finding, each) for finding in now.findings)]
    errors = any(finding.severity == 'error' for finding in now.findings)
    if now.status != int(errors):
        breaches.append((Breach.MISSED_FAULT if errors else Breach.FALSE_ALARM, f'verify exits with {now.status}'))
    return breaches


def judge_repairs(step: Step, seen: list[Observation]) -> Breaches:
    """A repair that no step called for means that a name was wrong for a moment."""
    made = seen[-1].repairs - (seen[-2].repairs if len(seen) > 1 else 0)
    least, most = step.repairs
    if made > most:
        return [(Breach.WRONG_NAME, f'{made} repairs were needed, not {most}')]
    return [(Breach.MISSED_FAULT, f'{made} repairs were counted, not {least}')] if made < least else []


def judge(step: Step, seen: list[Observation]) -> Breaches:
    """`seen` has the observations of this boot, and ends with that of the step."""
    nearest = min((judge_names(wanted.names, seen[-1].names) + judge_findings(wanted, seen)
                   for wanted in step.outcomes), key=len)
    broken = [(Breach.BROKEN_STEP, line.removeprefix('@failed ')) for line in seen[-1].output
              if line.startswith('@failed ')]
    return broken + nearest + judge_repairs(step, seen)
