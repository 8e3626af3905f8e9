# shellcheck shell=bash disable=SC2154,SC2034 source-path=SCRIPTDIR/../../lab
# The host whose files this release has stored.

# They are not those of a fresh install: rail2 came last, at the lowest address.
stored_names=(rail2 rail0 rail1 rail1v0 ibp64s0 mlx5_an0)
stored_rules=('rail{n} pci=10:00.0,20:00.0,30:00.0 fabric' '{pf}v{vf} kind=vf')
stored_warning=order
plugged_name=mlx5_an1 # of a further Ethernet card
# This release's shipped rules have no `expect`, and stay in force until `apply`.
findings_after_upgrade=('warning order' 'warning pending')

first_cards() {
	cards 20 30 40
	echo '0000:30:00.1 15b3:101c ib MT_0000000225 0 mlx5_%d 0000:30:00.0'
	grep ^a3f1 machines/azure-hbv2
}

stored_cards() {
	cards 10
	first_cards
}

store_host() {
	new_disk "${stored_rules[@]}"
	first_cards | start_up
	hot_plug 10
	rdma dev set rail0 name other
	eventually noted repaired rail0
}
