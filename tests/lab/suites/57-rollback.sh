# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# From udev rules to rdmaname and back, by the commands of the guide to moving.
# boot:
# boot:
# boot:
# installed: no
# quick: no
# kernel: 6.1

source harness/service.sh
source harness/reboot.sh
source harness/manual.sh

guide=docs/migration.md
hardware=$(cards 19 && board=MT_0000000223 cards 50 && cards 60)
old_names=(mlx5_store mlx5_ib0 ibp96s0)

case $BOOT in
1)
	it 'the old udev rules give the old names'
	fenced "$guide" udev SUBSYSTEM >/etc/udev/rules.d/70-rdma.rules
	echo 'SUBSYSTEM=="infiniband", KERNELS=="0000:60:00.0", ENV{RDMANAME_RULE}=="", PROGRAM="rdma_rename %k NAME_PCI"' \
		>/etc/udev/rules.d/60-rdma-persistent-naming.rules
	udevadm control --reload
	plug_together <<<"$hardware"
	expect_names "${old_names[@]}"

	it 'the move changes no name'
	dpkg -i package.deb >/dev/null
	expect_renames 0 follow "$guide" 'rdmaname import'
	save_rules 'mlx5_new{n} kind=physical'
	tac <<<"$hardware" | next_boot_has
	;;
2)
	it 'later rules give other names'
	await_names
	expect_names mlx5_new{0..2}

	it 'the rollback renames nothing before the reboot'
	expect_renames 0 follow "$guide" 'apt-get remove'
	;;
3)
	it 'after the reboot the old names are back, and nothing of ours has run'
	settle
	expect_names "${old_names[@]}"
	expect test ! -e /run/rdmaname
	expect_equal "$(systemctl --failed --no-legend)" ''
	;;
esac
