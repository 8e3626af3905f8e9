"""The story of a GPU server under a {gpu} line, with a model of its own.

Four GPUs have a root port each, or share two. The first root port also has a spare card of the same model, which a
later line names. One part at a time is absent or has no link, and may be waived.
"""
from dataclasses import dataclass
from typing import Callable, Iterator

from expectation import Expectation, Finding, Opening
from script import Boot, Dice, Step, Steps, action

RULES = ['gpu{gpu} link=infiniband fabric', 'spare{n} link=infiniband']
UNNAMED = '[!gs]*'
MOST_REPAIRS = 3


@dataclass(eq=False)
class Part:
    """A GPU, or a card."""
    bus: int
    group: int
    name: str = ''  # that a card should have
    guid: int = 0
    repairs: int = 0

    @property
    def address(self) -> str:
        return f'0001:{self.bus:02x}:00.0'

    def function_line(self) -> str:
        return f'{self.address} ' + ('15b3:1021 ib' if self.name else '10de:2330 class=0302')

    def line(self) -> str:
        return self.function_line() + (f' MT_0000000838 a088c203{self.guid:08x} mlx5_%d' if self.name else '')


class GpuStory:
    def __init__(self, seed: int) -> None:
        self.dice = Dice(seed)
        self.share = share = 1 + seed // 2 % 2
        self.gpus = [Part(0x10 * (n // share + 1) + 1 + n % share, n // share) for n in range(4)]
        self.rails = [Part(gpu.bus + 4, gpu.group, f'gpu{n}', 0x1000 + n) for n, gpu in enumerate(self.gpus)]
        self.spare = Part(0x19, 0, 'spare0', 0x2000)
        self.absent: Part | None = None
        self.dead = False  # the absent card's function is on the bus
        self.waived = False  # the absent part
        self.down: Part | None = None  # a card without a link, which is waived by its name
        self.recorded = False  # or at least settled in this boot
        self.opening: Opening | None = None
        self.boot = Boot([], 1, [])

    @property
    def cards(self) -> list[Part]:
        return [card for card in self.rails + [self.spare] if card is not self.absent]

    def name(self, card: Part) -> str:
        if self.recorded or not self.absent or self.dead:
            return card.name
        return UNNAMED if self.absent in self.gpus or card.group == self.absent.group else card.name

    def expectation(self) -> Expectation:
        wanted = Expectation({card.address: self.name(card) for card in self.cards}, opening=self.opening)
        if self.down:
            wanted.findings.add(Finding('warning', 'waived', self.down.name))
        if self.absent and self.waived:
            wanted.findings.add(Finding('warning', 'waived', self.absent.name or '*'))
        elif self.absent:
            is_known = self.absent.name and (self.recorded or self.dead or self.share == 1)
            wanted.findings.add(Finding('error', 'missing', self.absent.name if is_known else '*'))
            wanted.tolerated.add(Finding('error', 'unsettled'))
        return wanted

    def take(self, steps: Steps | list[Step]) -> None:
        for step in steps:
            step.outcomes.append(self.expectation())
            self.boot.steps.append(step)

    def machine(self) -> list[str]:
        """With the whole bus there from the start, or as under Hyper-V with the GPUs last."""
        dice = self.dice
        lines = []
        for part in self.gpus + self.rails + [self.spare]:
            switch = 0x10 * (part.group + 1)
            lines += [f'0001:00:{part.group:02x}.0 bridge {switch:02x}',
                      f'0001:{switch:02x}:{part.bus - switch:02x}.0 bridge {part.bus:02x}']
        lines = list(dict.fromkeys(lines)) + ([self.absent.function_line()] if self.absent and self.dead else [])
        gpus = [gpu.line() for gpu in dice.sample(self.gpus, 4) if gpu is not self.absent]
        devices = [card.line() for card in dice.sample(self.cards, len(self.cards))]
        if dice.chance(0.5):
            return lines + gpus + [card.function_line() for card in self.cards] + devices
        return lines + devices + gpus

    def settle_anew(self, step: Step) -> Steps:
        number = len(self.boot.steps)
        self.opening = Opening(number, number, False, perhaps_over=number > 0)
        yield step
        self.opening = None
        self.recorded = True
        yield Step('quiet period', [action('outwait', number)])

    def lose(self, parts: list[Part]) -> Part:
        self.absent = self.dice.choice(parts)
        self.dead = bool(self.absent.name) and self.dice.chance(0.5)
        self.absent.repairs = 0
        return self.absent

    def absence(self) -> Steps:
        if not self.absent:
            part = self.lose(self.gpus + self.rails + [self.spare])
            yield Step('absence' if part.name else 'GPU absence',
                       [action('unbind' if self.dead else 'remove', part.address)])

    def comeback(self) -> Steps:
        if self.absent:
            step = Step('return' if self.absent.name else 'GPU return', [action('add', self.absent.line())])
            self.absent, self.waived = None, False
            yield from [step] if self.recorded else self.settle_anew(step)

    def waiver(self) -> Steps:
        """A plain accept would forget only the spare, and nothing moves a name meanwhile."""
        if self.absent and self.recorded:
            if self.absent is not self.spare:
                yield Step('accept', [action('exits', int(not self.waived), 'accept')])
            self.waived = True
            yield Step('accept --force', [action('exits', 0, 'accept', '--force')])
            yield from self.job()
            yield Step('apply --renumber', [action('exits', 0, 'apply', '--renumber')])

    def lost_link(self) -> Steps:
        if not self.absent and self.recorded:
            self.down = card = self.dice.choice(self.rails)
            yield Step('accept --force NAME', [action('add', f'{card.address} set link=down'),
                                               action('exits', 1, 'accept', '--force'),
                                               action('exits', 0, 'accept', '--force', card.name)])
            yield from self.job()
            self.down = None
            yield Step('link return', [action('add', f'{card.address} set link=up'), action('nap', 11000)])

    def job(self) -> Steps:
        """A GPU gets its own card, or else those of its root port, or else all."""
        gpus = [gpu for gpu in self.gpus if gpu is not self.absent]
        gpu = self.dice.choice(gpus)
        working = [card for card in self.rails if card not in (self.absent, self.down)]
        own = self.rails[self.gpus.index(gpu)]
        cards = [own] if own in working else [card for card in working if card.group == gpu.group] or working
        ports = 'refused' if self.absent and not self.waived else ','.join(f'{card.name}:1' for card in cards)
        yield Step('exec', [action('job_gets', gpus.index(gpu), ports)])

    def replacement(self) -> Steps:
        if not self.absent:
            card = self.dice.choice(self.cards)
            card.guid, card.repairs = self.dice.new_card(card.bus).guid, 0
            yield from self.settle_anew(
                Step('replacement', [action('remove', card.address), action('add', card.line())]))

    def driver_reload(self) -> Steps:
        if self.recorded:
            cards = self.dice.sample(self.cards, self.dice.randint(1, len(self.cards)))
            for card in cards:
                card.repairs = 0
            yield Step('driver reload', [action('unbind', card.address) for card in cards] +
                       [action('add', card.line()) for card in self.dice.sample(cards, len(cards))])

    def foreign_rename(self) -> Steps:
        card = self.dice.choice(self.cards)
        if self.recorded and card.repairs < MOST_REPAIRS:
            card.repairs += 1
            yield Step('foreign rename', [action('rename', card.address, 'foreign')], repairs=(1, 1))

    def replay(self) -> Steps:
        addresses = [card.address for card in self.dice.sample(self.cards, 2)]
        yield Step('replay', [action('replay', self.dice.choice(['add', 'change']), *addresses)])

    def restart(self) -> Steps:
        yield Step('stop or start service', ['stop_service', 'start_service'])

    def apply(self) -> Steps:
        yield Step('apply', [action('exits', 0, 'apply')])

    def reboot(self) -> Steps:
        dice = self.dice
        identity = self.boot.identity
        self.boot.cut = dice.chance(0.5)
        kind = 'boot after a power cut' if self.boot.cut else 'clean reboot'
        if dice.chance(0.5) and not self.waived:
            identity += 1
            self.recorded = False
        # With no record, the spare would take the place of a card beside it that left the bus: the warning `twin`.
        parts = self.gpus + [card for card in self.rails if self.recorded or card.group > 0]
        if dice.chance(0.7) and not self.waived:
            self.lose(parts)
        for card in self.cards:
            card.repairs = 0
        self.boot = Boot(self.machine(), identity, [])
        step = Step(kind, [action(':', 'with a record' if self.recorded else 'as another machine')])
        yield from [step] if self.recorded or self.absent else self.settle_anew(step)

    def boots(self, steps: int) -> Iterator[Boot]:
        """Without end, each of about so many steps."""
        weights: dict[Callable[[], Steps], float] = {
            self.absence: 4, self.comeback: 4, self.replacement: 0.7, self.driver_reload: 3, self.foreign_rename: 3,
            self.replay: 2, self.restart: 1, self.apply: 1, self.waiver: 3, self.lost_link: 1, self.job: 3}
        install = ['prepare_disk', action('save_rules', *RULES), action('exits', 0, 'apply')]
        self.take(self.settle_anew(Step('first boot', install + [action('add', line) for line in self.machine()])))
        while True:
            while len(self.boot.steps) < steps:
                self.take(self.dice.choices(list(weights), list(weights.values()))[0]())
            if not self.waived:
                self.take(self.comeback())
            last = self.boot
            self.take(self.reboot())
            yield last
