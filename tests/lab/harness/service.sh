# shellcheck shell=bash
# The service, its files and its verdicts.

books=/var/lib/rdmaname
record=$books/record.json
nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# With all cards there before the first helper runs, a slow VM cannot let the quiet period end between two.
plug_together() {
	pause_udev
	plug
	resume_udev
}

# What a shutdown does, as far as the product can tell. The uptime runs on, so a service that starts before the first
# card is plugged may find the deadline past.
shut_down() {
	systemctl stop rdmaname.service
	unplug_all
	settle
	rm -f /run/rdmaname/*
	# The kernel's boot id cannot be changed, so the one in the history is.
	[[ ! -w $books/history.jsonl ]] ||
		sed -i "s/$(tr -d - </proc/sys/kernel/random/boot_id)/$(tr -d - </proc/sys/kernel/random/uuid)/g" "$books/history.jsonl"
}

# new_disk [RULE...]: shut down, and forget all earlier boots.
# shellcheck disable=SC2120
new_disk() {
	shut_down
	rm -f "$books"/* /etc/rdmaname/rules.d/*
	(($# == 0)) || save_rules "$@"
}

# A user's wait only looks, which leaves the recording to the service.
await_names() {
	"${nobody[@]}" rdmaname wait --timeout 60 >/dev/null
}

# start_up_broken: a simulated boot after shut_down, with the adapters on standard input.
start_up_broken() {
	plug_together
	systemctl start rdmaname.service
}

# start_up: the same, and it waits until names are final.
start_up() {
	start_up_broken
	await_names
}

# reboot_with BUS[=TAG]...
reboot_with() {
	shut_down
	cards "$@" | start_up
}

hot_plug() {
	cards "$@" | plug
	settle
	await_names
}

# swap_names NAME NAME
swap_names() {
	rdma dev set "$1" name aside
	rdma dev set "$2" name "$1"
	rdma dev set aside name "$2"
}

names_are() {
	[[ $(name_list) == "$*" ]]
}

# expect_verdict STATUS ['SEVERITY CODE'...]: verify's exit status, and all the kinds of its findings, sorted.
expect_verdict() {
	run rdmaname verify --json
	expect_status "$1"
	local kinds
	kinds=$(jq -r '[.findings[] | "\(.severity) \(.code)"] | unique | join(",")' <<<"${out:?}")
	[[ $kinds == "$(IFS=, && echo "${*:2}")" ]] || fail "wanted the findings [${*:2}] in"$'\n'"$out"
}

# recorded_names FILE: in address order, on one line.
recorded_names() {
	jq -r '.entries | sort_by(.pci) | map(.name) | join(" ")' "$1"
}

record_has() {
	[[ $(recorded_names "$record") == "$*" ]]
}

# noted CODE NAME...: in the history of this boot, just these devices have that event.
noted() {
	[[ $(rdmaname history --json |
		jq -r --arg code "$1" '[.boots[-1].events[] | select(.code == $code).device] | unique | join(" ")') == "${*:2}" ]]
}

status_matches() {
	[[ $(systemctl show --value --property=StatusText rdmaname.service) =~ $1 ]]
}

# service_log FIELD=VALUE...: the messages of such journal entries, from the present run of the service.
service_log() {
	local invocation
	invocation=$(systemctl show --value --property=InvocationID rdmaname.service)
	journalctl --boot --quiet --output=cat "_SYSTEMD_INVOCATION_ID=$invocation" "$@"
}

# logged FIELD=VALUE...
logged() {
	[[ $(service_log "$@") ]]
}
