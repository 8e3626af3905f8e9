"""Steps with bonds, pods and hung firmware. They work as those of plugging.py."""
import admin
import meddling
import plugging
from hardware import Bond, Presence, Seat
from model import Host
from script import Dice, Step, Steps, action


def bond(host: Host, dice: Dice) -> Steps:
    if not plugging.may_change_cards(host) or host.missing:
        return
    pair = dice.choice(host.pairs)
    bus = f'{pair.bus:02x}'
    if pair.bond is Bond.NONE and dice.chance(0.75):
        pair.bond = Bond.MERGED
        yield Step('bond', [action('bond', bus, 1)])
        return
    if pair.bond is Bond.NONE:
        pair.bond = Bond.LOST
        yield Step('bond that fails', [action('add', f'{pair.address(0)} set lag_fails=1'), action('bond', bus, 0)])
    pair.bond = Bond.NONE
    yield Step('end of a bond', [action('unbond', bus), action('add', f'{pair.address(0)} set lag_fails=0')])


def in_good_order(host: Host) -> list[Seat]:
    return [seat for seat in host.present if seat.required and not seat.foreign_name]


def apply_same_names(host: Host, _: Dice) -> Steps:
    if not host.on_disk.typo and host.on_disk.names_like(host.in_force):
        admin.take_effect(host)
        yield Step('apply', [action('exits', 0, 'apply')])


def restart(_: Host, __: Dice) -> Steps:
    yield Step('stop or start service', ['stop_service', 'start_service'])


MEANWHILE = [apply_same_names, restart, plugging.absence, plugging.comeback, meddling.foreign_rename, meddling.replay]


def pod(host: Host, dice: Dice) -> Steps:
    """Cards go to the pod and come back, or die there, in any order and with other steps between."""
    if not plugging.may_change_cards(host):
        return
    waiting = dice.sample(in_good_order(host), min(len(in_good_order(host)), dice.randint(1, 3)))
    while seats := [seat for seat in host.seats if seat.lent or (seat in waiting and seat.here)]:
        seat = dice.choice(seats)
        seat.lent = not seat.lent
        if seat.lent:
            waiting.remove(seat)
            yield Step('card goes to a pod', [action('lend', seat.address)])
        elif host.settled and not host.missing and dice.chance(0.15):
            yield Step('card dies in a pod', plugging.take_out(seat, Presence.DEAD))
        else:
            yield Step('card comes back from a pod', [action('give_back', host.own_name(seat))])
        if dice.chance(0.5):
            yield from dice.choice(MEANWHILE)(host, dice)


def hang(host: Host, dice: Dice) -> Steps:
    """Another card must get its name meanwhile."""
    if not plugging.may_change_cards(host) or len(in_good_order(host)) < 2:
        return
    seat, other = dice.sample(in_good_order(host), 2)
    seat.hung = True
    yield Step('hung card', [action('add', f'{seat.address} set hung=1')])
    yield Step('driver reload', plugging.reload_devices(host, dice, [other]))
    seat.hung = False
    yield Step('hung card recovers', [action('add', f'{seat.address} set hung=0')])
