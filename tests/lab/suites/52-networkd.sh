# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# systemd-networkd addresses interfaces by our alternative names, over real boots.
# boot:
# boot:
# boot:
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
fi
