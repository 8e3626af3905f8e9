"""Steps in which devices come and go.

Each is a generator that changes the model and yields the step which does the same to the guest. It yields nothing
where the table would not say what is right.
"""
from dataclasses import replace

from expectation import DEADLINE
from hardware import OPTIONAL_BUSES, RAIL_BUSES, Look, Presence, Role, Seat
from model import Host, renew
from script import Dice, Step, Steps, action

MOST_RAILS = 4


def free_bus(host: Host, dice: Dice, buses: range) -> int:
    taken = {look.bus for seat in host.seats + host.written_off for look in (seat.look, seat.recorded) if look}
    return dice.choice([bus for bus in buses if bus not in taken])


def free_rail_bus(host: Host, dice: Dice) -> int:
    """Near the others, so that a shift lands cards on each other's addresses."""
    low = max(RAIL_BUSES.start, host.rails[0].look.bus - 3)
    return free_bus(host, dice, range(low, low + 4 * MOST_RAILS))


def arrival_order(seats: list[Seat], dice: Dice) -> list[str]:
    """Shuffled, but a function's VFs follow it in their order."""
    queues = [[seat.device_line()] + [seat.vf_line(vf) for vf in range(seat.vfs)] for seat in seats]
    turns = [queue for queue in queues for _ in queue]
    dice.shuffle(turns)
    return [queue.pop(0) for queue in turns]


def remove_vfs(seat: Seat, keep: int = 0) -> list[str]:
    return [action('remove', seat.vf_address(vf)) for vf in reversed(range(keep, seat.vfs))]


def take_out(seat: Seat, presence: Presence) -> list[str]:
    actions = remove_vfs(seat) + [action('remove' if presence is Presence.PULLED else 'unbind', seat.address)]
    seat.presence = presence
    seat.vfs = 0
    renew(seat)
    return actions


def put_in(seat: Seat, look: Look) -> list[str]:
    actions = [action('remove', seat.address)] if seat.presence is Presence.DEAD and look != seat.look else []
    seat.look = look
    seat.presence = Presence.HERE
    return actions + [action('add', seat.device_line())]


def may_disturb(host: Host) -> bool:
    """A card that leaves before it has settled leaves no name behind, and when it settles depends on the clock."""
    return not host.changed and not host.in_quiet_period


def may_change_cards(host: Host) -> bool:
    return host.settled and not host.in_force.typo and host.service_runs


def absence(host: Host, dice: Dice) -> Steps:
    seats = [seat for seat in host.present if seat.required]
    if host.opening and not may_disturb(host):
        seats = [seat for seat in seats if seat.arrived < host.opening.first_arrival]
    if seats and not host.in_force.typo and len(host.missing) < 2:
        if host.opening and not host.opening.awaiting:
            host.opening = replace(host.opening, awaiting=True, perhaps_over=True)
        elif host.opening and host.changed:
            host.opening = replace(host.opening, perhaps_over=True)
        yield Step('absence', take_out(dice.choice(seats), dice.choice([Presence.PULLED, Presence.DEAD])))


def comeback(host: Host, dice: Dice) -> Steps:
    if host.missing:
        seat = dice.choice(host.missing)
        actions = put_in(seat, seat.look)
        host.required_cards_arrive(seat)
        yield Step('return', actions)


def exchange(host: Host, seat: Seat, look: Look) -> list[str]:
    actions = (take_out(seat, Presence.PULLED) if seat.here else []) + put_in(seat, look)
    host.required_cards_arrive(seat)
    return actions


def replacement(host: Host, dice: Dice) -> Steps:
    seat = dice.choice([seat for seat in host.seats if seat.required])
    in_place = all(rail.known and rail.known.bus == rail.look.bus for rail in host.rails)
    if may_disturb(host) and in_place and not host.in_force.typo and host.service_runs:
        yield Step('replacement', exchange(host, seat, dice.new_card(seat.look.bus)))


def other_slot(host: Host, dice: Dice) -> Steps:
    if may_change_cards(host) and not host.missing:
        seat = dice.choice(host.rails)
        bus = free_rail_bus(host, dice)
        look = dice.new_card(bus) if dice.chance(0.5) else Look(bus, seat.look.guid)
        yield Step('other slot', exchange(host, seat, look))


def further_card(host: Host, dice: Dice) -> Steps:
    if may_change_cards(host) and not host.missing and len(host.rails) < MOST_RAILS:
        seat = Seat(Role.RAIL, dice.new_card(free_rail_bus(host, dice)))
        host.add_rail(seat)
        host.required_cards_arrive(seat)
        yield Step('further card', [action('add', seat.device_line())])


def vfs_arrive(host: Host) -> None:
    if host.optional_arrival is not None:
        host.optional_arrival = host.step


def reload_devices(host: Host, dice: Dice, seats: list[Seat]) -> list[str]:
    actions = []
    for seat in seats:
        actions += remove_vfs(seat) + [action('unbind', seat.address)]
        renew(seat)
    if any(seat.required for seat in seats):
        host.required_cards_arrive(*seats)
    if any(seat.vfs for seat in seats):
        vfs_arrive(host)
    return actions + [action('add', line) for line in arrival_order(seats, dice)]


def driver_reload(host: Host, dice: Dice) -> Steps:
    if may_disturb(host):
        actions = let_optional_settle(host) if optional_soon_settled(host) else []
        seats = [seat for seat in host.present if seat.role is not Role.OPTIONAL or host.optional_arrival is None]
        count = len(seats) if dice.chance(0.1) else min(len(seats), dice.randint(1, 3))
        yield Step('driver reload', actions + reload_devices(host, dice, dice.sample(seats, count)))


def helper_kill(host: Host, dice: Dice) -> Steps:
    """rdma-core's rule then gets the device, and the service must take it back."""
    seats = [seat for seat in host.present if seat.required and not seat.vfs]
    if seats and may_disturb(host) and host.service_runs:
        seat = dice.choice(seats)
        unbind, add = reload_devices(host, dice, [seat])
        seat.repairs = 1
        yield Step('kill helper', [unbind, 'rest', add, action('kill_helper', dice.randrange(20))], repairs=(0, 1))


def sriov_churn(host: Host, dice: Dice) -> Steps:
    parents = [seat for seat in host.rails if seat.vfs] or [seat for seat in host.rails if seat.here]
    if parents and not host.in_force.typo:
        seat = dice.choice(parents)
        count = dice.choice([0, 0, 1, 2] if seat.vfs else [1, 1, 2])
        kept = min(dice.randint(0, max(seat.vfs - 1, 0)), count)
        actions = remove_vfs(seat, kept) + [action('add', seat.vf_line(vf)) for vf in range(kept, count)]
        seat.vfs = count
        vfs_arrive(host)
        yield Step('VF churn', actions)


def optional_soon_settled(host: Host) -> bool:
    """Whether to wait for that would cost little."""
    return host.settled and host.service_runs and host.step >= (host.optional_arrival or 0) + 4


def let_optional_settle(host: Host) -> list[str]:
    if host.optional_arrival is None:
        return []
    step, host.optional_arrival = host.optional_arrival, None
    host.optional_settled_once = True
    return [action('outwait', step)]


def optional_churn(host: Host, dice: Dice) -> Steps:
    """One at a time: with two names vacant, a new VF could stand for either."""
    if not may_change_cards(host) or not (host.optional_settled_once or optional_soon_settled(host)):
        return
    actions = [] if host.optional_settled_once else let_optional_settle(host)
    seats = host.of_role(Role.OPTIONAL)
    seat = dice.choice([seat for seat in seats if not seat.here] or seats)
    stays_away = seat.here and dice.chance(0.5)
    if seat.here:
        actions += take_out(seat, Presence.PULLED)
    if not stays_away:
        bus = free_bus(host, dice, OPTIONAL_BUSES) if dice.chance(0.7) else seat.look.bus
        actions += put_in(seat, dice.new_card(bus) if dice.chance(0.5) else Look(bus, seat.look.guid))
        host.optional_arrival = host.step
    yield Step('optional VF churn', actions)


def quiet_period(host: Host, _: Dice) -> Steps:
    if host.opening and not host.opening.awaiting:
        actions = [action('outwait', host.opening.last_arrival)]
        host.settle()
        yield Step('quiet period', actions)


def deadline(host: Host, _: Dice) -> Steps:
    if host.opening and host.opening.awaiting and host.opening.last_arrival == 0:
        host.settle()
        yield Step('deadline', [action('sleep_until', DEADLINE * 100)])
