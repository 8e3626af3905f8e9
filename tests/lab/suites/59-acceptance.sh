# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# The guide's acceptance test. The first boot bakes an image, and four VMs boot from it three times each.
# boot: --machine azure-ndv4
# boot: --machine azure-ndv4 --uuid 00000000-0000-0000-0000-000000000001
# boot: --machine azure-ndv4 --uuid 00000000-0000-0000-0000-000000000001
# boot: --machine azure-ndv4 --uuid 00000000-0000-0000-0000-000000000001
# boot: --machine azure-ndv4 --uuid 00000000-0000-0000-0000-000000000002
# boot: --machine azure-ndv4 --uuid 00000000-0000-0000-0000-000000000002
# boot: --machine azure-ndv4 --uuid 00000000-0000-0000-0000-000000000002
# boot: --machine azure-ndv4 --uuid 00000000-0000-0000-0000-000000000003
# boot: --machine azure-ndv4 --uuid 00000000-0000-0000-0000-000000000003
# boot: --machine azure-ndv4 --uuid 00000000-0000-0000-0000-000000000003
# boot: --machine azure-ndv4 --uuid 00000000-0000-0000-0000-000000000004
# boot: --machine azure-ndv4 --uuid 00000000-0000-0000-0000-000000000004
# boot: --machine azure-ndv4 --uuid 00000000-0000-0000-0000-000000000004
# driver: mlx5 simhca
# quick: no
# kernel: 6.1

source harness/service.sh
source harness/reboot.sh
source harness/manual.sh

rival=/etc/udev/rules.d/95-rival.rules

# next_boot_without PATTERN: the adapters come in another order each time.
next_boot_without() {
	grep -v -e '^#' -e "$1" machines/azure-ndv4 | shuf --random-source=/dev/fd/3 3<<<"$(seq "$BOOT" 7 999)" | next_boot_has
}

expect_rejected() {
	run bash -c "$(fenced docs/vm-life.md sh 'rdmaname history')"
	expect_status 1
	expect_match "$out" "$1"
}

rdmaname wait &>/dev/null || true
next_boot_without nothing

case $BOOT in
1)
	it 'the image is baked'
	expect rdmaname check --strict >/dev/null
	expect rdmaname reset >/dev/null
	;;
3)
	it 'two boots are too few'
	expect_rejected 'the history has 2 of 3 boots'
	;;
4)
	it 'a sound VM passes, also for a user, and the journal has the count'
	follow docs/vm-life.md 'rdmaname history'
	expect_match "$out" $'\n3 boots, 9 names, none changed$'
	expect "${nobody[@]}" rdmaname history --strict --boots 3 >/dev/null
	eventually logged RDMANAME_VERDICT=ok RDMANAME_STABLE_BOOTS=3
	;;
5)
	next_boot_without ^0103
	;;
7)
	it 'a VM that lacked a card in one boot fails, although it is whole now'
	expect_verdict 0
	expect_rejected 'had no mlx5_ib2'
	echo 'ACTION=="add", SUBSYSTEM=="infiniband", KERNELS=="0101:00:00.0", RUN+="/bin/rdma dev set mlx5_ib0 name hca0"' >"$rival"
	;;
10)
	it 'a VM with a rival renamer fails, although the names were put back'
	eventually names_are mlx5_ib{0..7} mlx5_an0
	expect_rejected 'another program renamed a device'
	rm "$rival"
	;;&
10 | 11 | 12)
	next_boot_without ' ib '
	;;
13)
	it 'a VM with no InfiniBand fails, although its one name has held'
	expect_names mlx5_an0
	expect_rejected "no boot had a device 'mlx5_ib\*'"
	;;
esac
