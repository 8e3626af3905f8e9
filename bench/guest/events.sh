# shellcheck shell=bash
# The cost of one udev event to our helper, and to rdma-core's rdma_rename.

helper=/usr/lib/udev/rdmaname-udev
peer=/usr/lib/udev/rdma_rename
machine=$(<machine)

# Whatever reacts to a rename would run beside the program being timed.
stop_listeners() {
	systemctl stop systemd-udevd-{control,kernel}.socket systemd-udevd.service
	local unit
	for unit in rdmaname.service rdma-ndd.service; do
		! systemctl --quiet is-active "$unit" || systemctl stop "$unit"
	done
}

# Sets DEVPATH to the RDMA device of the PCI function.
find_device() {
	local paths=("/sys/bus/pci/devices/$1/infiniband/"*)
	DEVPATH=$(realpath "${paths[0]}")
	DEVPATH=${DEVPATH#/sys}
}

# choose_device MACHINE_LINE NAME: the present device that is replugged for each sample.
choose_device() {
	line=$1 name=$2 address=${1%% *}
	expect_name "$address" "$name"
}

# As a driver reload does, this gives the device a kernel name and an index that the helper has not seen.
replug() {
	detach "$address"
	echo "$line" >/sys/module/simhca/parameters/add
	find_device "$address"
	[[ ${DEVPATH##*/} != "$name" ]] || fail "$address came back already named"
}

# The same for every card of the machine, without starting a program.
replug_all() {
	local card
	while read -r card; do
		[[ $card == \#* ]] || echo "${card%% *}" >/sys/module/simhca/parameters/detach
	done <<<"$machine"
	while read -r card; do
		[[ $card == \#* ]] || echo "$card" >/sys/module/simhca/parameters/add
	done <<<"$machine"
}

expect_ndv4_names() {
	local card
	for card in {1..8}; do
		expect_name "010$card:00:00.0" "mlx5_ib$((card - 1))"
	done
	expect_name a3f1:00:02.0 mlx5_an0
}

run_helper() {
	replug
	ACTION=add "sample_$1" "helper-$1" "$helper"
	expect_name "$address" "$name"
}

# NAME_FIXED is its cheapest policy: it reads nothing from sysfs.
run_peer() {
	replug
	"sample_$1" "peer-$1" "$peer ${DEVPATH##*/} NAME_FIXED $name"
	expect_name "$address" "$name"
}

# measure_events WHERE ROUNDS MACHINE_LINE NAME
measure_events() {
	local where=$1 rounds=$2 round
	export SUBSYSTEM=infiniband DEVPATH
	choose_device "$3" "$4"
	stop_listeners

	echo "Timing $rounds events of each kind with $where"
	for ((round = 0; round < rounds; round++)); do
		run_peer time
		run_helper time
		find_device "$address"
		ACTION=move sample_time move "$helper"
		ACTION=add sample_time replay "$helper"
	done
	for ((round = 0; round < 5; round++)); do
		run_peer rss
		run_helper rss
	done
	find_device "$address"
	[[ $(ACTION=move "$helper") == *RDMANAME_RULE=?* ]] || fail "the helper printed no rule for $name"

	result "New device, $where" ms helper-time rdma_rename peer-time 1.5x 1.0x
	result "Replayed add, $where" ms replay rdma_rename peer-time '' ''
	result "Move event, $where" ms move rdma_rename peer-time '' ''
	result "Helper peak RSS, $where" MiB helper-rss rdma_rename peer-rss '4 MiB' '2 MiB'
}
