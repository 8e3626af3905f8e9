"""The account of a failure, and the counts at the end."""
from collections import Counter
from dataclasses import dataclass, field

from judge import Breach, Breaches, Observation
from script import Boot, Step


@dataclass
class Tally:
    steps: Counter[str] = field(default_factory=Counter)
    kills: Counter[str] = field(default_factory=Counter)
    findings: Counter[str] = field(default_factory=Counter)
    breaches: Counter[Breach] = field(default_factory=Counter)

    def count(self, step: Step, seen: Observation, breaches: Breaches) -> None:
        self.steps[step.kind] += 1
        self.kills[step.kind] += '@hit' in seen.output
        self.findings.update({finding.code for finding in seen.findings} or {'none'})
        self.breaches.update({breach for breach, _ in breaches})

    def __str__(self) -> str:
        clean, cut = self.steps['clean reboot'], self.steps['boot after a power cut']
        lines = [f'{count:6} {kind}' + (f' ({self.kills[kind]} hit the process)' if kind.startswith('kill') else '')
                 for kind, count in sorted(self.steps.items())]
        lines.append('Steps with each finding: ' +
                     ', '.join(f'{code} {count}' for code, count in sorted(self.findings.items())))
        lines.append(f'{self.steps.total()} steps, {clean + cut} reboots ({clean} clean, {cut} after a power cut)')
        lines.append(', '.join(f'{self.breaches[breach]} {breach.value}' for breach in Breach))
        return '\n'.join(lines)


def way_there(boots: list[Boot], last_step: int) -> list[str]:
    lines = []
    for number, boot in enumerate(boots, 1):
        lines += [f'  boot {number} plugs {line}' for line in boot.machine]
        steps = boot.steps[:last_step + 1] if boot is boots[-1] else boot.steps
        lines += [f'  {number}.{index} {step.kind}: {"; ".join(step.actions)}' for index, step in enumerate(steps)]
        if boot is not boots[-1]:
            lines.append(f'  boot {number} ends: ' + '; '.join(boot.ending + ['powercut' if boot.cut else 'poweroff']))
    return lines


def wanted_and_found(step: Step, seen: Observation) -> list[str]:
    def describe(names: dict[str, str], findings: list[str]) -> str:
        return ' '.join(f'{address[5:]}={name}' for address, name in sorted(names.items())) + \
            '; ' + (', '.join(findings) or 'no finding')

    lines = [f'  wanted {describe(each.names, [str(f) for f in sorted(each.findings | each.once_settled)])}' +
             ('; perhaps provisional' if each.opening else '') for each in step.outcomes]
    lines.append(f'  found  {describe(seen.names, [str(f) for f in seen.findings])}; exit status {seen.status}')
    return lines + [f'    {line}' for line in seen.output]
