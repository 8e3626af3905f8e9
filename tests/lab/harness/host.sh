# shellcheck shell=bash
# Setting up the guest's hardware and rules, and observing its names.

helper=/usr/lib/udev/rdmaname-udev
rule_file=/etc/rdmaname/rules.d/10-test.rules
uevents=/run/lab-uevents

settle() {
	udevadm settle --timeout=90
}

# Between these two, the kernel's events pile up and no helper runs.
pause_udev() {
	udevadm control --stop-exec-queue
}

resume_udev() {
	udevadm control --start-exec-queue
	settle
}

# In reverse, VFs go before their parents. Those that SR-IOV provides go with them.
unplug_all() {
	local function addresses=()
	for function in /sys/bus/pci/devices/*; do
		[[ $function == */0000:00:* || -e $function/physfn/sriov_numvfs ]] || addresses=("${function##*/}" "${addresses[@]}")
	done
	unplug "${addresses[@]}"
}

# fresh_host [RULE...]: as before a first boot, with no adapter and only these rules besides the shipped ones.
# shellcheck disable=SC2120 # The suites pass rules.
fresh_host() {
	local address name
	names | while read -r address name; do
		[[ $address != virtual ]] || rdma link delete "$name"
	done
	unplug_all
	resume_udev
	rm -f /run/rdmaname/{snapshot,state} /var/lib/rdmaname/* /etc/rdmaname/rules.d/*
	(($# == 0)) || save_rules "$@"
}

save_rules() {
	printf '%s\n' "$@" >"$rule_file"
}

# cards BUS[=TAG]...: machine-file lines for InfiniBand cards at 0000:BUS:00.0 that no shipped rule knows. A tag replaces
# the last byte of the GUID, which is otherwise the bus.
cards() {
	local spec
	for spec; do
		echo "0000:${spec%=*}:00.0 ${id:-15b3:101b} ${link:-ib} ${board:-MT_0000000225} b8599f0300aa00${spec#*=} mlx5_%d"
	done
}

plug_cards() {
	cards "$@" | plug
	settle
}

# pin NAME...: save rules that give these names to the cards on buses 10, 20, 30 and so on.
pin() {
	local name bus=0
	for name; do echo "$name pci=0000:$((bus += 10)):00.0"; done >"$rule_file"
}

# The multi-function bit must be set before rdma-core's rule reads it, as it is on a real card.
plug_sriov_host() {
	{ awk '/^0000:3b:00.[01]/ { print $1, $2, $3 }' machines/sriov-host && "${1:-cat}" machines/sriov-host; } | plug
	settle
}

add_dummy_interface() {
	[[ ! -e /sys/class/net/d0 ]] || return 0
	ip link add d0 type dummy
	ip address add 192.0.2.1/24 dev d0
	ip link set d0 up
}

add_soft_roce() {
	add_dummy_interface
	rdma link add rxe0 type rxe netdev d0
	settle
}

# rxe1 and rxe2, each on a dummy interface of its own.
add_soft_roce_rails() {
	local number
	for number in 1 2; do
		ip link add "d$number" type dummy
		ip address add "198.51.10$number.1/24" dev "d$number"
		ip link set "d$number" up
		rdma link add "rxe$number" type rxe netdev "d$number"
	done
	settle
}

remove_soft_roce_rails() {
	fresh_host
	ip link delete d1
	ip link delete d2
}

# sent_packets NAME
sent_packets() {
	cat "/sys/class/infiniband/$1/ports/1/hw_counters/sent_pkts"
}

# Leaves the server's process id in rping_server.
start_rping_server() {
	rping -s -a 192.0.2.1 -C 3 -V &>/dev/null &
	# shellcheck disable=SC2034
	rping_server=$!
	eventually rping_listens
}

rping_listens() {
	[[ $(rdma resource show cm_id) == *LISTEN* ]]
}

expect_rping_passes() {
	run timeout 30 rping -c -a 192.0.2.1 -C 3 -V -v
	expect_status 0
	expect_match "${out:?}" 'rdma-ping-2'
}

# The names, in address order, on one line.
name_list() {
	names | cut -d ' ' -f 2 | paste -s -d ' '
}

expect_names() {
	expect_equal "$(name_list)" "$*"
}

# The rule that udev's database has for a device, as FILE:LINE.
rule_of() {
	udevadm info --query=property "/sys/class/infiniband/$1" | sed -n 's/^RDMANAME_RULE=//p'
}

# send_event ACTION [NAME]: to one RDMA device, or to all.
send_event() {
	udevadm trigger --action="$1" --subsystem-match=infiniband --sysname-match="${2:-*}"
	settle
}

# as_udev ACTION NAME [WRAPPER...]: run the helper as udev would for that event.
as_udev() {
	local path
	path=$(realpath "/sys/class/infiniband/$2")
	env -i ACTION="$1" SUBSYSTEM=infiniband DEVPATH="${path#/sys}" "${@:3}" "$helper"
}

watch_uevents() {
	udevadm monitor --kernel --subsystem-match=infiniband --subsystem-match=mem >"$uevents" &
}

# The number of renames in this boot. A marker event shows that the monitor has caught up.
renames() {
	local markers deadline=$((SECONDS + 30))
	markers=$(grep -c '(mem)' "$uevents" || true)
	while (($(grep -c '(mem)' "$uevents" || true) == markers)); do
		((SECONDS < deadline)) || { fail 'the uevent monitor is dead' && break; }
		echo change >/sys/class/mem/null/uevent
		sleep 0.05
	done
	grep -c ' move ' "$uevents" || true
}

# expect_renames COUNT COMMAND...: the command and the events that it causes make that many renames.
expect_renames() {
	local before
	before=$(renames)
	"${@:2}"
	settle
	expect_equal "$(($(renames) - before)) renames" "$1 renames"
}

# What the helper has logged since the last call, each message once.
helper_log() {
	local log=/run/lab-helper-log seen=0
	[[ ! -f $log ]] || seen=$(wc -l <"$log")
	journalctl --sync
	journalctl --boot --quiet --output=cat --identifier=rdmaname-udev --priority=warning >"$log"
	tail -n "+$((seen + 1))" "$log" | sort -u
}

# What rdma-core's rule calls the devices of sriov-host. The package suite checks this on a host without us.
# shellcheck disable=SC2034
sriov_stock_names=(ibp59s0f0 ibp59s0f1 ibp59s0f0v0 ibp59s0f0v1 ibp94s0 rocep175s0)

# expect_refusal STATUS REGEX [WRAPPER...]: apply renames nothing, and gives one message that matches.
expect_refusal() {
	expect_renames 0 run "${@:3}" rdmaname apply
	expect_status "$1"
	expect_message "${out%$'\nNothing was changed.'}${err?}" "$2"
}

# tune ADDRESS KEY=VALUE: see "set" in machines/README.md.
tune() {
	echo "$1 set $2" | plug
}

# interface_of ADDRESS
interface_of() {
	local interfaces=("/sys/bus/pci/devices/$1/net"/*)
	echo "${interfaces[0]##*/}"
}

# An Ethernet port is down until its interface is up.
bring_ethernet_up() {
	local interface
	for interface in /sys/bus/pci/devices/*/net/*; do
		[[ $(<"$interface/type") != 1 ]] || echo "link set ${interface##*/} up"
	done | ip -batch -
}

# Under the real driver: how many commands the firmware of all cards has answered.
firmware_commands() {
	cat /sys/module/simfw/parameters/commands
}

# bond BUS: put both functions of that card into a bond of their own, as a network manager would.
bond() {
	local netdev
	ip link add "bond$1" type bond mode active-backup miimon 100
	for netdev in /sys/bus/pci/devices/0000:"$1":00.[01]/net/*; do
		[[ $(<"$netdev/phys_port_name") == p[01] ]] || continue
		ip link set "${netdev##*/}" down
		ip link set "${netdev##*/}" master "bond$1"
	done
	ip link set "bond$1" up
}

# build_later_deb FILE SED-SCRIPT: the package under test with a later version, and its shipped rules edited.
build_later_deb() {
	dpkg-deb --raw-extract package.deb /tmp/upgrade
	sed -i 's/^Version: .*/&+1/' /tmp/upgrade/DEBIAN/control
	sed -i "$2" /tmp/upgrade/usr/lib/rdmaname/rules.d/90-mlx5.rules
	dpkg-deb -Znone --build /tmp/upgrade "$1" >/dev/null
}
