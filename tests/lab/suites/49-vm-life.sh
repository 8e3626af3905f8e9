# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# The guide to a VM's life, on one disk over real boots. Only the guide's own commands are given.
# boot: --machine azure-empty
# boot: --machine azure-hbv2-moved --uuid 00000000-0000-0000-0000-000000000002
# boot: --machine azure-hbv2-deallocated --uuid 00000000-0000-0000-0000-000000000002
# boot: --machine azure-hbv2 --uuid 00000000-0000-0000-0000-000000000002
# boot: --machine azure-ndv4 --uuid 00000000-0000-0000-0000-000000000002 --memory 1536
# boot: --machine azure-hbv2 --uuid 00000000-0000-0000-0000-000000000002
# boot: --machine azure-no-infiniband --uuid 00000000-0000-0000-0000-000000000002 --memory 1280
# boot: --machine azure-ndv4 --uuid 00000000-0000-0000-0000-000000000003
# boot: --machine onprem-cx6.txt --uuid 00000000-0000-0000-0000-000000000004
# installed: no
# driver: mlx5 simhca
# quick: no
# kernel: 6.12
source harness/service.sh
source harness/manual.sh

guide=docs/vm-life.md
eight_ports=$(echo mlx5_ib{0..7}:1 | tr ' ' ,)

# expect_ready BOOTS PORTS NAME...: long before the deadline, with those ports for jobs.
expect_ready() {
	expect "${nobody[@]}" rdmaname wait --timeout 30
	settle
	expect_equal "$(name_list | tr ' ' '\n' | sort | xargs)" "${*:3}"
	expect_verdict 0
	expect rdmaname verify --fabric --in-force >/dev/null
	expect_equal "$(rdmaname exec -- printenv UCX_NET_DEVICES 2>/dev/null || true)" "$2"
	eventually has_held_for "$1"
}

has_held_for() {
	[[ $(rdmaname status --json | jq .stable_boots) == "$1" ]]
}

case $BOOT in
1)
	it 'the image is baked on a VM with no adapter'
	cp package.deb rdmaname.deb
	fenced $guide rules mlx5_eth >50-site.rules
	follow $guide 'rdmaname reset'
	;;
2)
	it 'the first boot has its names'
	expect_ready 1 mlx5_ib0:1 mlx5_an0 mlx5_ib0
	example $guide 'rdmaname wait && rdmaname verify'

	it 'accelerated networking goes off, and comes on at another address'
	unplug 61c2:00:02.0
	expect_ready 1 mlx5_ib0:1 mlx5_ib0
	grep ' eth ' machines/azure-hbv2 | plug
	eventually names_are mlx5_an0 mlx5_ib0
	expect_ready 1 mlx5_ib0:1 mlx5_an0 mlx5_ib0
	;;
3)
	it 'a replaced adapter has the name of the old one'
	expect_ready 2 mlx5_ib0:1 mlx5_an0 mlx5_ib0
	eventually noted replaced mlx5_ib0
	;;
4)
	it 'deallocated, it has the same names at other addresses and GUIDs'
	expect_ready 3 mlx5_ib0:1 mlx5_an0 mlx5_ib0
	eventually noted moved mlx5_an0 mlx5_ib0

	it 'the image passes its test'
	follow $guide 'rdmaname history'
	;;
5)
	it 'resized to eight adapters, it names the new ones'
	expect_ready 4 "$eight_ports" mlx5_an0 mlx5_ib{0..7}
	;;
6)
	it 'resized to one adapter, it is ready at once, and the history notes it'
	expect_ready 5 mlx5_ib0:1 mlx5_an0 mlx5_ib0
	expect_match "$(rdmaname history)" 'resized: this VM has 1 CPU and 1024 MiB, and had 1 CPU and 1536 MiB'
	;;
7)
	it 'resized to no InfiniBand, it runs jobs, and the health check says that it has no port to check'
	expect_ready 6 '' mlx5_an0
	expect rdmaname exec -- true 2>/dev/null
	expect_match "$(rdmaname verify --fabric)" '^warning: no port was checked'
	expect rdmaname history --strict --boots 6 >/dev/null
	;;
8)
	it 'a clone has a first boot'
	expect_ready 1 "$eight_ports" mlx5_an0 mlx5_ib{0..7}

	it 'a missing adapter is waived, and has its name when it is back'
	unplug 0104:00:00.0
	settle
	example $guide 'rdmaname verify | head -n 1'
	expect_match "$(rdmaname doctor || true)" 'mlx5_ib3'
	example $guide 'sudo rdmaname accept --force | head -n 1'
	grep ^0104 machines/azure-ndv4 | plug
	settle
	expect_ready 1 "$eight_ports" mlx5_an0 mlx5_ib{0..7}

	it 'an upgrade with other shipped rules renames nothing'
	build_later_deb rdmaname-new.deb 's/^mlx5_an/mlx5_net/'
	expect_renames 0 follow $guide rdmaname-new.deb
	expect_verdict 0 'warning pending'
	;;
9)
	it "the same image names a server's adapters"
	expect_ready 1 mlx5_ib0:1 mlx5_eth0 mlx5_eth1 mlx5_ib0

	it 'a ConnectX-7 in the place of its ConnectX-6 has the same name'
	unplug 0000:17:00.0
	echo '0000:17:00.0 15b3:1021 ib MT_0000000838 a088c20300170001 mlx5_%d' | plug
	settle
	expect_ready 1 mlx5_ib0:1 mlx5_eth0 mlx5_eth1 mlx5_ib0

	it 'the removal leaves the names, and every transcript of the guide has been run'
	expect_renames 0 follow $guide 'apt-get purge'
	expect test ! -e /var/lib/rdmaname
	expect_all_examples_run $guide
	;;
esac
