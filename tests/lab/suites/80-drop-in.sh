# shellcheck shell=bash disable=SC2154
# The helper with no package, in rdma_rename's place.
# boot:
# installed: no
# kernel: 6.1
# quick: no

real=/usr/lib/udev/rdma_rename
unpacked=/opt/unpacked
own_name=/opt/rdmaname-udev
their_name=/opt/rdma_rename
udevd=(systemd-udevd-{control,kernel}.socket systemd-udevd.service)

# Sets name to that of the RDMA device in this directory of sysfs.
name_in() {
	local paths=("$1"/*)
	name=${paths[0]##*/}
}

# outcome PROGRAM ARGUMENT...: all that a caller can see of one run. getopt's messages begin with the program.
outcome() {
	run "$@"
	echo "${*:2}: status $status, stdout [$out], stderr [${err//$1/PROGRAM}]"
}

# outcomes PROGRAM POLICY: for each device of "homes", with its name afterwards. The first names are then put back.
outcomes() {
	local home name first undo='' count=0
	for home in "${homes[@]}"; do
		name_in "$home"
		first=$name
		outcome "$1" "$first" "$2" "fixed$((count += 1))"
		name_in "$home"
		echo "now $name"
		[[ $name == "$first" ]] || undo+="dev set $name name $first"$'\n'
	done
	[[ -z $undo ]] || rdma -b - <<<"$undo"
}

# compare_policies PROGRAM...: leaves the names that NAME_PCI gave in pci_names.
compare_policies() {
	local policy wanted program
	for policy in NAME_{KERNEL,FIXED,GUID,ONBOARD,FALLBACK,PCI}; do
		wanted=$(outcomes "$real" "$policy")
		[[ $policy != NAME_FIXED ]] || expect_match "$wanted" "now fixed${#homes[@]}$"
		for program; do
			expect_equal "$(outcomes "$program" "$policy")" "$wanted"
		done
	done
	pci_names=$(sed -n 's/^now //p' <<<"$wanted" | paste -s -d ' ')
}

# Not fresh_host, which needs udevd. In reverse, VFs go before their parents.
unplug_all() {
	names | tac | cut -d ' ' -f 1 | xargs -r unplug
}

machine_case() {
	it "on ${1##*/}, every policy gives rdma_rename's names, output and exit codes"
	plug <"$1"
	homes=(/sys/bus/pci/devices/*/infiniband)
	expect_equal "${#homes[@]}" "$(grep -vc '^#' "$1")"
	compare_policies "$own_name"
	[[ $1 != */sriov-host ]] || expect_equal "$pci_names" "${sriov_stock_names[*]}"
	unplug_all
}

# usage_outcome PROGRAM ARGUMENT...: on a host whose first card is mlx5_0.
usage_outcome() {
	local name
	outcome "$@"
	name_in "${homes[0]}"
	echo "now $name"
	[[ $name == mlx5_0 ]] || rdma dev set "$name" name mlx5_0
}

# expect_same_usage PROGRAM ARGUMENTS...: each is the words of one call.
expect_same_usage() {
	local call words
	for call in "${@:2}"; do
		read -ra words <<<"$call"
		expect_equal "$(usage_outcome "$1" "${words[@]}")" "$(usage_outcome "$real" "${words[@]}")"
	done
}

usage_cases() {
	local calls=(
		'mlx5_0 NAME_NONE' 'mlx5_0 name_pci' 'mlx5_0 NAME_FIXED' 'absent NAME_PCI' 'absent NAME_KERNEL' 'mlx5 NAME_PCI'
		'-x mlx5_0 NAME_PCI' '--help mlx5_0' '-v mlx5_0 NAME_PCI' 'mlx5_0 NAME_FIXED -v red' '-- mlx5_0 NAME_GUID'
		'mlx5_0 NAME_FIXED red extra' 'mlx5_0 NAME_FIXED mlx5_0'
	)
	it 'odd and bad usage has the same outcome as with rdma_rename'
	expect_same_usage "$own_name" "${calls[@]}"

	it 'under the name rdma_rename so have all policies, too few arguments and our own options'
	compare_policies "$their_name"
	expect_same_usage "$their_name" '' mlx5_0 -v --help --guard '-x mlx5_0 NAME_PCI' 'mlx5_0 NAME_FIXED'
}

# expect_failure_reported NAME REGEX [WRAPPER...]: rdma_rename claims to have given mlx5_0 that name, and we do not.
expect_failure_reported() {
	run "${@:3}" "$real" mlx5_0 NAME_FIXED "$1"
	expect_equal "$status $out" "0 $1"
	run "${@:3}" "$their_name" mlx5_0 NAME_FIXED "$1"
	expect_equal "$status $out" '1 '
	expect_message "$err" "$2"
	expect_names mlx5_0 mlx5_1
}

difference_cases() {
	it 'unlike with rdma_rename, a rename to a taken name fails'
	expect_failure_reported mlx5_1 'another device has that name'

	it 'unlike with rdma_rename, a rename without permission fails'
	expect_failure_reported red 'permission denied' setpriv --reuid=65534 --regid=65534 --clear-groups

	it 'unlike with rdma_rename, a bad name is refused'
	run "$their_name" mlx5_0 NAME_FIXED a:b
	expect_equal "$status $out" '1 '
	expect_message "$err" 'a:b.*contains'
	expect_names mlx5_0 mlx5_1
	expect_match "$(usage_outcome "$real" mlx5_0 NAME_FIXED a:b)" 'status 0.*now a:b'

	it 'unlike rdma_rename, it does not crash on -v with no policy'
	expect_match "$(outcome "$real" -v mlx5_0 2>/dev/null)" 'status 139'
	expect_equal "$(outcome "$their_name" -v mlx5_0)" '-v mlx5_0: status 1, stdout [], stderr []'

	it 'unlike rdma_rename, it renames nothing with rdmaname=0'
	echo rdmaname=0 >/opt/cmdline
	mount --bind /opt/cmdline /proc/cmdline
	run "$their_name" mlx5_0 NAME_FIXED red
	umount /proc/cmdline
	expect_equal "$status $out" '0 '
	expect_names mlx5_0 mlx5_1

	it "unlike rdma_rename, under udev it renames the event's device when another has taken the event's name"
	local path
	path=$(realpath /sys/class/infiniband/mlx5_0)
	local event=(env ACTION=add SUBSYSTEM=infiniband DEVPATH="${path#/sys}")
	printf 'dev set %s name %s\n' mlx5_0 moved mlx5_1 mlx5_0 | rdma -b -
	run "${event[@]}" "$their_name" mlx5_0 NAME_FIXED ours
	expect_equal "$status $out" '0 ours'
	expect_names ours mlx5_0
	run "${event[@]}" "$real" mlx5_0 NAME_FIXED theirs
	expect_names ours theirs

	it 'for one event the last NAME_FIXED wins, and another policy does not undo it'
	run "${event[@]}" "$their_name" mlx5_0 NAME_FIXED last
	expect_status 0
	run "${event[@]}" "$their_name" mlx5_0 NAME_FALLBACK
	expect_status 1
	expect_names last theirs
}

in_place_of_rdma_rename() {
	dpkg-deb --extract package.deb "$unpacked"
	install "$(find "$unpacked" -type f -name rdmaname-udev -path '*/udev/*')" "$own_name"
	ln -s "$own_name" "$their_name"

	# It would rename the devices itself, and take seconds over the events of our renames.
	systemctl stop "${udevd[@]}"
	# An earlier suite in this VM may have left its cards.
	unplug_all
	for machine in machines/{azure-*,sriov-host}; do
		[[ $machine == */azure-empty ]] || machine_case "$machine"
	done

	it "on soft-RoCE, which has no parent, every policy has rdma_rename's outcome"
	ip link add d0 type dummy
	rdma link add rxe0 type rxe netdev d0
	homes=(/sys/devices/virtual/infiniband)
	compare_policies "$own_name"
	rdma link delete rxe0

	cards 10 20 | plug
	homes=(/sys/bus/pci/devices/*/infiniband)
	usage_cases
	difference_cases
	unplug_all

	mv "$real" /opt/real
	cp "$own_name" "$real"
	cp samples/udev/60-board-ids.rules /etc/udev/rules.d/
	systemctl start "${udevd[@]}"
	for order in cat tac; do
		it "60-board-ids.rules names azure-hbv2 with the helper in rdma_rename's place (order: $order)"
		unplug_all
		{ "$order" machines/azure-hbv2 && cards 10; } | plug
		settle
		expect_names ibp16s0 mlx5_ib0 mlx5_an0
		expect_equal "$(find /etc /run /var/lib /usr/lib -maxdepth 1 -name 'rdmaname*')" ''
	done
	rm /etc/udev/rules.d/60-board-ids.rules
	mv /opt/real "$real"
}

in_place_of_rdma_rename
