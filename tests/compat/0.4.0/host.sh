# shellcheck shell=bash disable=SC2154,SC2034 source-path=SCRIPTDIR/../../lab
# The host whose files this release has stored.
source harness/gpus.sh
rail_id=15b3:1021

# The card of GPU 0 is waived. The rule of the Ethernet cards is mistyped, so a boot has retained its recorded version.
stored_names=(store0 store1 rail1 rail2 rail3)
stored_rules=('rail{gpu} link=infiniband fabric altname' 'store{n} link=ethernet driver=mlx5_cor expect=2')
stored_warning=waived
plugged_name=mlx5_an0 # of a further Ethernet card
findings_after_upgrade=('warning names-none' 'warning waived')

stored_cards() {
	small_server 2 12
	link=eth cards 60 70
}

whole_names=(store0 store1 rail{0..3})
repaired_cards() {
	small_server 2 | grep -F -e ' bridge 12' -e 0001:12:00.0
	save_rules "${stored_rules[@]/mlx5_cor/mlx5_core}"
	rdmaname apply >/dev/null
}

store_host() {
	new_disk "${stored_rules[@]/mlx5_cor/mlx5_core}"
	{ small_server 2 && link=eth cards 60 70; } | start_up
	eventually record_has "${whole_names[@]}"
	unplug 0001:12:00.0
	rdmaname accept --force >/dev/null
	shut_down
	rm "$books/history.jsonl"
	save_rules "${stored_rules[@]}"
	stored_cards | start_up
	rdma dev set rail2 name other
	eventually noted repaired rail2
}
