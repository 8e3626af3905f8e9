# shellcheck shell=bash
# Watching the service, and waiting without taking the guest's one CPU from it.

exec {never}<> <(:)

# Unlike sleep, this starts no program.
pause() {
	read -rt "$1" -u "$never" || true
}

# Sets service to its process id. The pause outlasts the ten seconds in which it may look again after a card came.
await_idle_service() {
	udevadm settle
	rdmaname wait >&2
	pause 12
	[[ $(systemctl show --value --property=StatusText rdmaname.service) == ok:* ]] || fail "the service's verdict is not ok"
	service=$(systemctl show --value --property=MainPID rdmaname.service)
}

# Not VmRSS, which the kernel updates in batches.
service_kib() {
	awk '$1 == "Rss:" { print $2 }' "/proc/$service/smaps_rollup"
}

sample_service_rss() {
	add_sample "$1" "$(($(service_kib) * 1000 / 1024))e-3"
}
