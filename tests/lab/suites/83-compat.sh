# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/.. source-path=SCRIPTDIR/../..
# What each release stored and offered, from the samples in tests/compat.
# boot:
# quick: no
# kernel: 6.12
source harness/service.sh
source compat/guest.sh

for release in compat/[0-9]*; do
	# shellcheck source=compat/0.1.0/host.sh
	source "$release/host.sh"
	it "the record and the history of ${release#*/} give the same names, and open whole"
	new_disk "${stored_rules[@]}"
	cp "$release"/{record.json,history.jsonl} "$books"
	stored_cards | start_up
	expect_names "${stored_names[@]}"
	# shellcheck disable=SC2016 # The variable is jq's.
	expect jq --exit-status --slurpfile old "$release/history.jsonl" '.boots[0] | contains($old[0])' <(rdmaname history --json) >/dev/null

	it "no verb, flag, JSON member, metric, property or file of ${release#*/} is gone"
	rdma dev set rail1 name other
	eventually noted repaired rail1
	eventually status_matches "^warning: .*1 repair.*$stored_warning"
	expect_interface_has "$release/interface"
done
