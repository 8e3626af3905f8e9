# shellcheck shell=bash disable=SC2154
# What a user without root can and cannot do.

# The seconds until the deadline differ from one call to the next.
report_of() {
	run "$@"
	echo "$status $out" | sed -E 's/[0-9]+ s more/N s more/'
}

# unprivileged_cases NAME: on a host where the service keeps that name.
unprivileged_cases() {
	local verb before files file holder locks=()
	for verb in list verify history env; do
		it "$verb tells a user without root what it tells root"
		before=$(report_of rdmaname "$verb")
		expect_match "$before" "^[01] .*mlx5_ib"
		expect_equal "$(report_of "${nobody[@]}" rdmaname "$verb")" "$before"
	done

	it 'a user without root can change no name and none of our files'
	before=$(names)
	for verb in 'apply --renumber' accept reset; do
		# shellcheck disable=SC2086
		run "${nobody[@]}" rdmaname $verb
		expect_status 2
		expect_message "$err" 'root'
	done
	expect_equal "$(names)" "$before"
	expect_equal "$("${nobody[@]}" find /run/rdmaname "$books" /etc/rdmaname -writable)" ''

	it 'a user who locks all that they can open, and holds the devices open, does not block a repair'
	run "${nobody[@]}" flock --nonblock /run/rdmaname/lock true
	expect_match "$err" 'Permission denied'
	mapfile -t files < <("${nobody[@]}" find /run/rdmaname "$books" /etc/rdmaname /dev/infiniband/uverbs* -readable)
	expect_match "${files[*]}" 'state.*record.json.*uverbs'
	for file in "${files[@]}"; do locks+=(flock --no-fork "$file"); done
	"${nobody[@]}" "${locks[@]}" sleep 600 &
	holder=$!
	eventually grep -qx sleep "/proc/$holder/comm"
	rdma dev set "$1" name taken
	eventually test -e "/sys/class/infiniband/$1"
	kill "$holder"
}
