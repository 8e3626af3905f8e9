"""What happens to the hardware while the power is off."""
import copy
from dataclasses import replace

from hardware import RAIL_BUSES, Look, Presence, Role, Seat
from model import Host
from plugging import MOST_RAILS, free_rail_bus
from script import Dice


def absence(host: Host, dice: Dice) -> None:
    seat = dice.choice(host.rails + [host.fixed])
    seat.presence = dice.choice([Presence.PULLED, Presence.DEAD])
    seat.vfs = 0


def repair(host: Host, _: Dice) -> None:
    for seat in host.missing:
        seat.presence = Presence.HERE
    host.written_off.clear()


def replacement(host: Host, dice: Dice) -> None:
    seat = dice.choice(host.rails + [host.fixed])
    seat.look = dice.new_card(seat.look.bus)


def new_guids(host: Host, dice: Dice) -> None:
    for seat in host.seats:
        seat.look = dice.new_card(seat.look.bus)


def shuffled_guids(host: Host, dice: Dice) -> None:
    guids = dice.sample([seat.look.guid for seat in host.rails], len(host.rails))
    for seat, guid in zip(host.rails, guids):
        seat.look = Look(seat.look.bus, guid)


def shifted_buses(host: Host, dice: Dice) -> None:
    """A bridge that comes or goes moves every bus behind it, and keeps their order."""
    rails = host.rails
    edge = dice.randrange(len(rails))
    moved, direction = dice.choice([(rails[edge:], 1), (rails[:edge + 1], -1)])
    gaps = [b.look.bus - a.look.bus for a, b in zip(rails, rails[1:])]
    distance = direction * dice.choice(gaps + [1])
    if all(seat.look.bus + distance in RAIL_BUSES for seat in moved):
        for seat in moved:
            seat.look = replace(seat.look, bus=seat.look.bus + distance)
        host.written_off.clear()


def further_card(host: Host, dice: Dice) -> None:
    if len(host.rails) < MOST_RAILS and all(seat.recorded for seat in host.rails):
        host.add_rail(Seat(Role.RAIL, dice.new_card(free_rail_bus(host, dice))))


def optional_churn(host: Host, dice: Dice) -> None:
    seats = host.of_role(Role.OPTIONAL)
    seat = dice.choice([seat for seat in seats if not seat.here] or seats)
    seat.presence = Presence.PULLED if seat.here else Presence.HERE


CHANGES = [absence, absence, repair, replacement, new_guids, shuffled_guids, shifted_buses, shifted_buses,
           further_card, optional_churn]


def is_foreseeable(host: Host) -> bool:
    """Whether the table gives one outcome for a boot of this hardware with the rules on disk."""
    booted = copy.deepcopy(host)
    booted.boot()
    if booted.in_force.typo:
        return booted.settled and not any(seat.vfs for seat in host.seats)
    if host.missing and not host.on_disk.names_like(host.in_force):
        return False
    # The absent cards will come back, one at a time.
    for seat in booted.missing:
        if not booted.can_be_told():
            return False
        seat.presence = Presence.HERE
    return booted.can_be_told() and all_in_order(host)


def all_in_order(host: Host) -> bool:
    buses = [seat.recorded.bus for seat in host.rails if seat.recorded]
    return buses == sorted(buses)


def change_hardware(host: Host, dice: Dice) -> tuple[Host, list[str]]:
    while True:
        changed = copy.deepcopy(host)
        changes = dice.sample(CHANGES, dice.choice([0, 1, 1, 2, 2, 3]))
        for change in changes:
            change(changed, dice)
        if is_foreseeable(changed):
            return changed, [change.__name__ for change in changes]
