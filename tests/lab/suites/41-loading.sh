# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# Drivers that come late: udev loads them at a first boot, and a unit called openibd reloads them at the second.
# boot: --machine slow-firmware
# boot: --machine azure-hbv2 --uuid 00000000-0000-0000-0000-000000000002
# driver: mlx5

source harness/service.sh
source harness/doctor.sh

metrics=/var/lib/prometheus/node-exporter/rdmaname.prom

read_uptime() {
	IFS=. read -r uptime _ </proc/uptime
}

# expect_settle_time FROM TO: in whole seconds since the boot, by the history and the metrics.
expect_settle_time() {
	local seconds
	seconds=$(rdmaname history | sed -n 's/.*final after \([0-9]*\)\..*/\1/p' | tail -n 1)
	expect test "$seconds" -ge "$1" -a "$seconds" -le "$2"
	[[ ! -d ${metrics%/*} ]] || eventually grep -q "^rdmaname_settle_seconds $seconds\." "$metrics"
}

# expect_unsettled REGEX: what verify says to a user.
expect_unsettled() {
	run "${nobody[@]}" rdmaname verify --fabric
	expect_match "$status $out" "^1 error: .*names are not final: $1"
}

# await_probe ADDRESS: until it is under way. Linux 6.1 blocks udev's worker during a probe, so udev cannot be awaited.
await_probe() {
	eventually test -e "/sys/bus/pci/devices/$1/driver"
	sleep 1
}

install_openibd() {
	install harness/openibd /etc/init.d/
	cat >/etc/systemd/system/openibd.service <<-UNIT
		[Unit]
		DefaultDependencies=no
		After=systemd-udev-trigger.service lab-hardware.service
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=/etc/init.d/openibd start
		ExecStop=/etc/init.d/openibd stop
	UNIT
	ln -s ../openibd.service /etc/systemd/system/sysinit.target.wants/
}

has_a_user() {
	[[ $(rdma resource show ctx) ]]
}

loaded_modules() {
	awk '$1 ~ /^(mlx5_|ib_|rdma_)/ { print $1 }' /proc/modules
}

first_boot() {
	it 'while udev loads the driver at a first boot, verify and doctor say unsettled, and exec runs nothing'
	expect_unsettled '(udev may still be loading a driver|the adapter at .* is still being probed)'
	run rdmaname doctor --json
	expect_equal "$(jq -c '[.findings[].code] | unique' <<<"$out")" '["unsettled"]'
	run rdmaname exec -- true
	expect_status 125

	it 'verify passes no sooner than wait returns, with all cards named'
	{ await_names && read_uptime && echo "$uptime" >/run/lab-final; } &
	until rdmaname verify --fabric >/run/lab-verdict; do sleep 2; done
	expect_equal "$(</run/lab-verdict)" 'ok: 4 devices, 4 named by rules'
	expect wait $!

	it 'the service has logged that verdict alone, and the time until then is right'
	eventually logged RDMANAME_EVENT=verdict
	expect_equal "$(service_log RDMANAME_EVENT=verdict)" 'ok: 4 devices, 4 named by rules'
	expect test "$(</run/lab-final)" -ge 25
	expect_settle_time $(($(</run/lab-final) - 1)) "$(</run/lab-final)"

	it 'an InfiniBand card that comes to the loaded driver is unsettled while it is probed, though no rule fits it'
	echo "$(cards 70) command_us=20000" | plug &
	await_probe 0000:70:00.0
	expect_unsettled 'the adapter at 0000:70:00.0 is still being probed'
	wait $!
	await_names
	expect_verdict 0

	it "the probe of Azure's Ethernet VF on a running host is no alarm"
	unplug a3f1:00:02.0
	echo "$(grep ^a3f1 machines/slow-firmware) command_us=20000" | plug &
	await_probe a3f1:00:02.0
	expect kill -0 $!
	expect_verdict 0
	wait $!

	install_openibd
	sync
	cut_power
}

boot_with_openibd() {
	it 'wait returns only when openibd has reloaded the drivers, and a job can start at once'
	eventually names_are mlx5_ib0 mlx5_an0
	expect_unsettled 'openibd.service is loading or unloading the drivers'
	run rdmaname accept
	expect_match "$status $err" '^2 .*nothing is accepted'
	expect rdmaname wait
	read_uptime
	expect systemctl --quiet is-active openibd.service
	expect_equal "$(rdmaname exec -- printenv UCX_NET_DEVICES)" mlx5_ib0:1

	it 'the service has logged no error, and the time until names were final is that of the reload'
	eventually status_matches '^ok: 2 devices'
	expect_equal "$(service_log PRIORITY=3)" ''
	expect_settle_time $((uptime - 2)) "$uptime"

	it 'with openibd stopped, no verb loads a module'
	expect /etc/init.d/openibd stop
	settle
	for verb in list plan init apply status verify 'verify mlx5_ib0' env doctor selftest; do
		# shellcheck disable=SC2086 # A verb may have an operand.
		run rdmaname $verb
		expect_equal "$verb: $(loaded_modules)" "$verb: "
	done

	it 'status and doctor advise starting it, which brings the names back'
	run rdmaname status
	expect_match "$out" $'\nNext: openibd [^\n]*systemctl restart openibd$'
	expect_cause no-driver 'mlx5_core is not loaded'
	expect_match "$fix" $'\nsystemctl restart openibd$'
	expect_mended
	expect_names mlx5_ib0 mlx5_an0
	eventually status_matches '^ok: 2 devices'

	it 'neither the service nor verify holds a hung card open, so openibd can restart'
	tune 0101:00:00.0 hung=1
	systemctl reload rdmaname.service
	expect_verdict 1 'error unusable'
	eventually status_matches '^error: .*unusable \(mlx5_ib0\)$'
	expect pgrep rdmaname-probe >/dev/null
	/etc/init.d/openibd restart 2>/run/lab-restart &
	sleep 2
	tune 0101:00:00.0 hung=0
	expect wait $!
	expect_equal "$(</run/lab-restart)" ''
	eventually status_matches '^ok: 2 devices'

	it 'verify, doctor and the service say which process does hold it'
	"${nobody[@]}" ibv_asyncwatch --ib-dev=mlx5_ib0 >/dev/null &
	holder="mlx5_ib0 does not answer.* held open by ibv_asyncwatch \(pid $!\)"
	eventually has_a_user
	tune 0101:00:00.0 hung=1
	systemctl reload rdmaname.service
	expect_match "$(rdmaname verify || true)" "$holder"
	expect_match "$(rdmaname doctor || true)" "$holder"
	eventually status_matches "$holder"
	tune 0101:00:00.0 hung=0
	kill $!
	cut_power
}

boots=(first_boot boot_with_openibd)
"${boots[BOOT - 1]}"
