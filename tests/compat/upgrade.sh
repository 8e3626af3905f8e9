# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/../lab source-path=SCRIPTDIR/..
# Two boots of a disk that has the old package. The new one is /lab/new.deb, and $RELEASE is the old one's number.
source harness/service.sh
source compat/guest.sh
# shellcheck source=compat/0.2.0/host.sh
source "compat/$RELEASE/host.sh"

same_history() {
	rdmaname history --json | jq -c '.boots[0] | [.boot, (.devices | map({name, pci, guid})), .events[0]]'
}

our_altnames() {
	ip link | sed -n 's/.*altname rail/rail/p'
}

set_up_old_host() {
	store_host
	expect_names "${stored_names[@]}"
	eventually status_matches "^warning: .*1 repair.*$stored_warning"
	sleep 6
}

if ((BOOT == 1)); then
	it "the old package stores a record, a history and this boot's state"
	set_up_old_host
	mkdir /root/old
	interface >/root/old/interface
	# That has run apply, which takes the names from the cards of a mistyped rule.
	set_up_old_host
	cp "$books"/* /run/rdmaname/snapshot /root/old/
	find /run/rdmaname \( -name altnames -o -name 'vpd-*.0' \) -exec cp -t /root/old {} +
	same_history >/root/history
	our_altnames >/root/altnames
	echo "@samples $(tar -C /root/old -cz . | base64 -w 0)"

	it 'a live upgrade renames nothing, and keeps the history of this boot'
	before=$(sha256sum "$helper")
	expect_renames 0 run dpkg -i new.deb
	expect_status 0
	expect test "$(sha256sum "$helper")" != "$before"
	eventually status_matches "^warning: .*$stored_warning"
	expect_renames 0 send_event add 'rail*'
	expect_names "${stored_names[@]}"
	expect_verdict 0 "${findings_after_upgrade[@]}"
	expect_equal "$(our_altnames)" "$(</root/altnames)"
	expect_equal "$(same_history)" "$(</root/history)"
	expect_equal "$(rdmaname history --json | jq -c '[.boots[].repairs]')" '[1]'

	it 'a card that is plugged after the upgrade gets its name'
	echo 'ffff:00:02.0 15b3:1016 eth MSF0000000041 000d3afffe000001 mlx5_%d' | plug
	settle
	expect_equal "$(name_list | sed 's/.* //')" "$plugged_name"
	unplug ffff:00:02.0
else
	it 'after a reboot the cards have the same names, and the history has both boots'
	stored_cards | plug_together
	await_names
	expect_names "${stored_names[@]}"
	expect_equal "$(same_history)" "$(</root/history)"
	eventually status_matches "^warning: .*${#stored_names[@]} devices.*$stored_warning"
	expect_equal "$(rdmaname history --json | jq '.boots | length')" 2

	# This runs apply too.
	it 'no verb, flag, JSON member, metric, property or file is gone'
	expect_interface_has /root/old/interface

	if [[ $stored_warning == waived ]]; then
		it 'the cards that were waived get their names when they return, and the waivers end'
		repaired_cards | plug_together
		await_names
		expect_names "${whole_names[@]}"
		expect_summary 0 '^ok: ' --strict --fabric
	fi
fi
