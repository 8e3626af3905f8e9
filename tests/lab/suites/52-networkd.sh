# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# systemd-networkd addresses interfaces by our alternative names, over real boots.
# boot:
# boot:
# boot:
# boot:
# driver: mlx5
# quick: no
# kernel: 6.1

source harness/service.sh
source harness/reboot.sh

# has_address BUS ADDRESS: that and no other.
has_address() {
	local interface=(/sys/bus/pci/devices/0000:"$1":00.0/net/*)
	[[ $(ip -4 -json address show "${interface[0]##*/}" | jq -r '[.[].addr_info[].local] | join(" ")') == "$2" ]]
}

if ((BOOT == 1)); then
	it 'the image is set up'
	save_rules 'mlx5_roce{n} link=ethernet altname'
	for number in 0 1; do
		printf '%s\n' '[Match]' "Name=mlx5_roce$number" '[Network]' "Address=192.0.2.1$number/32" ConfigureWithoutCarrier=yes \
			>"/etc/systemd/network/50-roce$number.network"
	done
	expect systemctl --quiet enable systemd-networkd.service
	link=eth cards 20 10 | next_boot_has
	return
fi

# is_in_bond BUS.FUNCTION ALTNAME
is_in_bond() {
	ip -json -details link show "$2" | jq -e --arg function "0000:${1/./:00.}" '.[0] | .parentdev == $function and .master == "bond0"' >/dev/null
}

bond_is_up() {
	ip -json address show bond0 | jq -e '.[0] | (.flags | index("UP")) and .master == null and .addr_info[0].local == "192.0.2.20"' >/dev/null
}

if ((BOOT == 4)); then
	it "networkd bonds two functions by their alternative names, which stay on the functions' own interfaces"
	eventually names_are r0
	await_names
	sleep 20
	expect is_in_bond 18.0 r0
	expect is_in_bond 18.1 r1
	expect bond_is_up
	expect_verdict 0

	it 'a networkd that does not answer holds apply up for seconds only, and under no lock'
	systemctl kill --signal=STOP systemd-networkd.service
	save_rules 'other{n} link=ethernet altname'
	timeout 20 rdmaname apply >/dev/null &
	eventually pgrep networkctl >/dev/null
	expect flock --wait 1 /run/rdmaname/record.lock flock --wait 1 /run/rdmaname/lock true
	expect wait $!
	systemctl kill --signal=CONT systemd-networkd.service
	return
fi

it "in boot $((BOOT - 1)) of the cards, each has the address of its name"
eventually has_address 10 192.0.2.10
eventually has_address 20 192.0.2.11
expect_verdict 0
link=eth cards 10 20 | next_boot_has

if ((BOOT == 3)); then
	it 'the addresses follow a swap'
	save_rules 'mlx5_roce{pos} pci=20:00.0,10:00.0 altname'
	expect rdmaname apply >/dev/null
	eventually has_address 10 192.0.2.11
	eventually has_address 20 192.0.2.10

	save_rules 'r{n} link=ethernet fabric altname'
	rm /etc/systemd/network/50-roce?.network
	printf '%s\n' '[NetDev]' Name=bond0 Kind=bond '[Bond]' Mode=active-backup >/etc/systemd/network/10-bond.netdev
	printf '%s\n' '[Match]' 'Name=r0 r1' '[Network]' Bond=bond0 >/etc/systemd/network/20-ports.network
	printf '%s\n' '[Match]' Name=bond0 '[Network]' Address=192.0.2.20/24 ConfigureWithoutCarrier=yes \
		>/etc/systemd/network/30-bond.network
	# The next boot is of another machine, on which these two cards are not to be missed.
	rdmaname reset >/dev/null
	grep '^0000:18' machines/bonded-roce | next_boot_has
fi
