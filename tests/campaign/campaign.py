"""Runs seeded faults against a package in the lab's VM, and checks the promise after each. See docs/testing.md.

A seed fixes every action, but not the timing in the guest, so a race may need several replays. A step ends when udev
and the service are idle. All udev rules but ours and rdma-core's naming rule are masked, which makes steps faster.

It leaves out:
- Hardware changes with two equally likely explanations, such as a further card while another is absent.
- Steps whose right outcome depends on the clock, such as a power cut while a change is provisional.
- A disk that loses or tears writes. A power cut loses only what the guest's kernel had not written.
- A damaged record, a full or late /var, upgrades, bonds that form during a boot, keep and open devices, which the
  lab's suites have.
- The texts of findings, the journal, the history and env.
"""
import argparse
import itertools
import shlex
import sys
import tempfile
import time
from pathlib import Path

from azure_story import AzureStory
from gpu_story import GpuStory
from judge import Breach, Observation, judge
from report import Tally, wanted_and_found, way_there
from script import Boot
from story import Story
from vm import LabFailure, run_boot

KERNELS = ['6.1', '6.12']


class Run:
    """One seed, on a disk of its own. It ends with the first boot in which a step fails."""

    def __init__(self, options: argparse.Namespace, seed: int, tally: Tally) -> None:
        self.options = options
        self.seed = seed
        self.kernel = options.kernel or KERNELS[seed % len(KERNELS)]
        self.tally = tally
        self.boots: list[Boot] = []
        self.failed = False

    def place(self) -> str:
        return f'seed {self.seed}, Linux {self.kernel}, boot {len(self.boots)}'

    def fail(self, step: int, reasons: list[str], details: list[str]) -> None:
        print(f'FAILED: {self.place()}, step {step}: ' + '; '.join(reasons))
        if not self.failed:
            replay = [sys.argv[0], '--kernel', self.kernel, '--boots', len(self.boots), '--steps', self.options.steps,
                      *['--gpus'] * self.options.gpus, *['--azure'] * self.options.azure,
                      self.options.package, self.seed]
            print(*way_there(self.boots, step), *details, '  replay: ' + shlex.join(map(str, replay)), sep='\n')
        self.failed = True

    def check_boot(self, boot: Boot, scratch: Path) -> None:
        seen: list[Observation] = []
        try:
            for observation in run_boot(boot, self.options.package, self.kernel, scratch):
                step = boot.steps[len(seen)]
                seen.append(observation)
                breaches = judge(step, seen)
                self.tally.count(step, observation, breaches)
                if self.options.verbose:
                    took = observation.verified - observation.began
                    print(f'{len(self.boots)}.{len(seen) - 1} {step.kind}, {took:.2f} s')
                if breaches:
                    self.fail(len(seen) - 1, [text for _, text in breaches], wanted_and_found(step, observation))
            if len(seen) < len(boot.steps):
                raise LabFailure('the job left steps out')
        except LabFailure as failure:
            self.tally.breaches[Breach.BROKEN_STEP] += 1
            self.fail(len(seen), [str(failure)], [])

    def go(self) -> None:
        with tempfile.TemporaryDirectory(prefix='campaign.') as scratch:
            story: AzureStory | GpuStory | Story = (AzureStory(self.seed) if self.options.azure else
                                                    GpuStory(self.seed) if self.options.gpus else Story(self.seed))
            for boot in itertools.islice(story.boots(self.options.steps), self.options.boots):
                self.boots.append(boot)
                began = time.monotonic()
                self.check_boot(boot, Path(scratch))
                if self.failed:
                    return
                print(f'ok: {self.place()}: {len(boot.steps)} steps in {time.monotonic() - began:.0f} s')


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--kernel', choices=KERNELS, help='by default 6.1 for an even seed and 6.12 for an odd one')
    parser.add_argument('--boots', type=positive, default=10, help='for each seed (default %(default)s)')
    parser.add_argument('--steps', type=positive, default=40, help='at least so many in a boot (default %(default)s)')
    machine = parser.add_mutually_exclusive_group()
    machine.add_argument('--gpus', action='store_true', help='a GPU server under a {gpu} line')
    machine.add_argument('--azure', action='store_true', help='an Azure VM under the shipped rules')
    parser.add_argument('--verbose', action='store_true', help='print each step with its time')
    parser.add_argument('package', type=Path, help='a .deb for Debian 12')
    parser.add_argument('seeds', metavar='seed', type=int, nargs='+')
    options = parser.parse_args()
    if not options.package.is_file():
        parser.error(f'no such package: {options.package}')

    tally = Tally()
    try:
        for seed in options.seeds:
            Run(options, seed, tally).go()
    except KeyboardInterrupt:
        print(f'Interrupted\n{tally}')
        return 130
    print(tally)
    return 1 if tally.breaches else 0
