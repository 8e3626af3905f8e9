# shellcheck shell=bash disable=SC2154,SC2034 source-path=SCRIPTDIR/../../lab
# The host whose files this release has stored.
source harness/gpus.sh
rail_id=15b3:1021

# One waiver is for the card of GPU 0, which only the record tells from its neighbour, and one is for a count.
stored_names=(store1 rail1 rail2 rail3)
stored_rules=('rail{gpu} link=infiniband fabric altname' 'store{n} link=ethernet expect=2')
stored_warning=waived
plugged_name=store0 # of a further Ethernet card
findings_after_upgrade=('warning pending' 'warning waived')

stored_cards() {
	small_server 2 12
	link=eth cards 70
}

whole_names=(store0 store1 rail{0..3})
repaired_cards() {
	link=eth cards 60
	small_server 2 | grep -F -e ' bridge 12' -e 0001:12:00.0
}

store_host() {
	new_disk "${stored_rules[@]}"
	{ small_server 2 && link=eth cards 60 70; } | start_up
	eventually record_has "${whole_names[@]}"
	unplug 0001:12:00.0 0000:60:00.0
	rdmaname accept --force >/dev/null
	rdma dev set rail2 name other
	eventually noted repaired rail2
}
