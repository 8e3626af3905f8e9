"""The adapters of the campaign's host, and the lines that plug them."""
from dataclasses import dataclass
from enum import Enum

RAIL_BUSES = range(0x10, 0x60)
OPTIONAL_BUSES = range(0x90, 0x95)
FIXED_BUS = 0x08
STRANGER_BUS = 0xaf
PAIR_BUSES = (0x70, 0x71)
# What rdma-core's own rule calls the stranger.
STOCK_NAME = 'rocep175s0'


class Role(Enum):
    RAIL = '15b3:101b ib MT_0000000225'  # required, and counted
    FIXED = '15b3:1017 eth MT_0000000080'  # required, and named by its address
    OPTIONAL = '15b3:1016 eth MSF0010110035'  # counted by the shipped rules
    STRANGER = '15b3:1015 eth MT_2420110034'  # no line matches it


class Presence(Enum):
    HERE = 'here'
    PULLED = 'pulled'
    DEAD = 'dead'  # on the bus, with no RDMA device


@dataclass(frozen=True)
class Look:
    """All that a host can tell two cards of one model apart by."""
    bus: int
    guid: int


@dataclass(eq=False)
class Seat:
    """A place in the machine. A replacement card takes over the seat, and with it the name."""
    role: Role
    look: Look
    presence: Presence = Presence.HERE
    number: int = 0
    known: Look | None = None  # its card when it last settled
    recorded: Look | None = None
    arrived: int = 0  # the step
    vfs: int = 0
    foreign_name: str = ''
    repairs: int = 0  # at most so many since its device was made
    contested: bool = False
    lent: bool = False  # to the pod
    hung: bool = False

    @property
    def here(self) -> bool:
        return self.presence is Presence.HERE

    @property
    def required(self) -> bool:
        return self.role in (Role.RAIL, Role.FIXED)

    @property
    def address(self) -> str:
        return self.vf_address(-1)

    def vf_address(self, vf: int) -> str:
        return f'0000:{self.look.bus:02x}:00.{vf + 1}'

    def function_line(self) -> str:
        return f'{self.address} {self.role.value.rpartition(" ")[0]}'

    def device_line(self) -> str:
        return f'{self.address} {self.role.value} b8599f03{self.look.guid:08x} mlx5_%d'

    def vf_line(self, vf: int) -> str:
        return f'{self.vf_address(vf)} 15b3:101c ib MT_0000000225 0000000000000000 mlx5_%d {self.address}'


class Bond(Enum):
    NONE = 'none'
    MERGED = 'merged'
    LOST = 'lost'  # the driver took both devices away, and made none for the bond


@dataclass
class Pair:
    """A card of two functions, which can be bonded. Nothing else happens to it."""
    bus: int
    bond: Bond = Bond.NONE

    def address(self, function: int) -> str:
        return f'0000:{self.bus:02x}:00.{function}'

    def name(self, function: int) -> str:
        return f'port{2 * PAIR_BUSES.index(self.bus) + function}'

    def names(self) -> dict[str, str]:
        devices = {Bond.NONE: 2, Bond.MERGED: 1, Bond.LOST: 0}[self.bond]
        return {self.address(function): self.name(function) for function in range(devices)}

    def function_lines(self) -> list[str]:
        return [f'{self.address(function)} 15b3:101d eth' for function in (0, 1)]

    def device_lines(self) -> list[str]:
        return [f'{line} MT_0000000359 b8cef6030000{self.bus:02x}0{function} mlx5_%d'
                for function, line in enumerate(self.function_lines())]
