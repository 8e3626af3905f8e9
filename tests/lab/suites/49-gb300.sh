# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# GB300 trays, whose cards are paired by Data Direct: a file from init for both, and first boots under it.
# boot: --machine gb300-ib.txt
# boot: --uuid 00000000-0000-0000-0000-000000000002 --machine gb300-ib.txt
# boot: --uuid 00000000-0000-0000-0000-000000000003 --machine gb300-roce.txt
# boot: --uuid 00000000-0000-0000-0000-000000000004 --machine gb300-roce.txt
# quick: no
# kernel: 6.12

source harness/service.sh
source harness/reboot.sh
source harness/gpus.sh

vpd_reads=/sys/module/simpci/parameters/vpd_reads
ib_names='mlx5_ib1 mlx5_ib0 mlx5_ib3 mlx5_ib2 mlx5_front0 mlx5_front1'
roce_names='mlx5_pf1 mlx5_pf1v0 mlx5_pf0 mlx5_pf0v0 mlx5_front0 mlx5_pf3 mlx5_pf3v0 mlx5_pf2 mlx5_pf2v0 mlx5_front1'

# Without the sub-devices, which the rule of Debian 12's rdma-core renames if it can.
our_names() {
	name_list | grep -o 'mlx5_[^ ]*' | paste -s -d ' '
}

has_devices() {
	(($(name_list | wc -w) == $1))
}

# boot_with_late_dma TREE: a simulated first boot under the same rules.
boot_with_late_dma() {
	shut_down
	rm -f "$books"/*
	systemctl start rdmaname.service
	awk -v dma_after=3 -f harness/tree.awk "samples/trees/$1.txt" | plug
	settle
	await_names
}

case $BOOT in
1)
	it 'the file from a listing of gb300-ib names each card after the GPU of its DMA function'
	await_names
	# Until then rdma-core's rule may still rename a sub-device.
	settle
	rdmaname list --json | rdmaname init --strict --machine - >/etc/rdmaname/rules.d/50-site.rules
	expect rdmaname apply --strict >/dev/null
	expect_equal "$(our_names)" "$ib_names"
	expect_match "$(rdmaname list --tree)" 'mlx5_ib1 serves GPU 1, by Data Direct and the root port'
	run rdmaname verify "$(rdmaname list --json | jq -r '[.devices[] | select(.sub_device).name][0]')"
	expect_match "$status $out" '^1 .* is a sub-device'
	;;
2)
	it 'a first boot of gb300-ib has those names, and reads each VPD once'
	await_names
	expect_equal "$(our_names)" "$ib_names"
	expect_summary 0 '^ok: ' --strict --fabric
	expect_equal "$(ports_of --gpu 0) $(<$vpd_reads)" 'mlx5_ib0:1 8'

	it 'so it has with the DMA functions three seconds after the adapters'
	boot_with_late_dma gb300-ib
	expect_equal "$(our_names)" "$ib_names"
	expect_summary 0 '^ok: ' --strict --fabric
	rm /etc/rdmaname/rules.d/50-site.rules
	;;
3)
	it 'the file from init on gb300-roce gives jobs one VF a GPU'
	eventually has_devices 10
	await_names
	rdmaname init --strict >/etc/rdmaname/rules.d/50-site.rules
	expect rdmaname apply --strict >/dev/null
	expect_equal "$(name_list)" "$roce_names"
	;;
4)
	it 'a first boot of gb300-roce has those names, and each uplink is judged'
	eventually names_are "$roce_names"
	await_names
	expect_summary 0 '^ok: ' --strict
	bring_ethernet_up
	for domain in 0001 0003 0011 0013; do
		tune "$domain:03:00.4" link=up
	done
	tune 0001:03:00.2 link=down
	run rdmaname verify --fabric
	expect_match "$status $out" '^0 .*the uplink mlx5_pf1:54 \([^)]*\) has no link'
	expect_match "$(ports_of --gpu 0)" 'mlx5_pf0v0:1$'

	it 'so it has with the DMA functions three seconds after the adapters'
	boot_with_late_dma gb300-roce
	eventually names_are "$roce_names"
	expect_summary 0 '^ok: ' --strict
	;;
esac
