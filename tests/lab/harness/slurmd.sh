# shellcheck shell=bash disable=SC2154
# A stand-in for slurmd, held back by the shipped drop-in. It writes down the names that it finds.

seen=/run/lab-slurmd-names

# Without default dependencies, it does not hold back multi-user.target and so the suite.
install_slurmd() {
	mkdir -p /etc/systemd/system/slurmd.service.d
	cp /usr/share/doc/rdmaname/examples/slurmd-wait-for-rdma.conf /etc/systemd/system/slurmd.service.d/
	cat >/etc/systemd/system/slurmd.service <<-UNIT
		[Unit]
		DefaultDependencies=no
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=/bin/sh -c 'names >$seen.new && mv $seen.new $seen'
	UNIT
}

expect_slurmd_saw() {
	eventually test -e "$seen"
	expect_equal "$(cut -d ' ' -f 2 "$seen" | paste -s -d ' ')" "$*"
}

# comes_late CARD: for 20 seconds the names are not final and slurmd is held back. Then the card comes.
comes_late() {
	run "${nobody[@]}" rdmaname wait --timeout 20
	expect_status 1
	run rdmaname verify
	expect_status 1
	expect_match "$out" '^error: .*unsettled, missing'
	expect test ! -e "$seen"
	expect_equal "$(systemctl show --value --property=ActiveState rdmaname-wait.service)" activating
	cards "$1" | plug
	settle
}

# The deadline is 120 seconds after the real boot, or after the first card if that is later. A slow VM must not meet it.
keep_clear_of_the_deadline() {
	local uptime
	IFS=. read -r uptime _ </proc/uptime
	((uptime < 50 || uptime >= 120)) || sleep $((120 - uptime))
}
