# shellcheck shell=bash
# The cost of one udev event to our helper, and to rdma-core's rdma_rename.

helper=/usr/lib/udev/rdmaname-udev
peer=/usr/lib/udev/rdma_rename

# Whatever reacts to a rename would run beside the program being timed.
stop_listeners() {
	udevadm settle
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

# As a driver reload does, this gives the device a kernel name and an index that the helper has not seen.
replug() {
	detach "$address"
	echo "$line" >/sys/module/simhca/parameters/add
	find_device "$address"
	[[ ${DEVPATH##*/} != "$name" ]] || fail "$address came back already named"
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

# measure_events WHERE ROUNDS MACHINE_LINE NAME: the line is that of a present device, and NAME its name.
measure_events() {
	local where=$1 rounds=$2 line=$3 name=$4 address=${3%% *} round
	export SUBSYSTEM=infiniband DEVPATH
	expect_name "$address" "$name"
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
