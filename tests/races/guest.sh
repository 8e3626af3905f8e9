# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/../lab
# One race, $RACE, for $ROUNDS rounds. In a round verify and exec run once each, while the host changes without end.
source harness/service.sh

changes=/run/lab-changes

# So that the changes fall on ever other moments of the readers' work.
pause_up_to() {
	sleep "$((RANDOM % $1))e-3"
}

set_up_apply() {
	new_disk 'a{n} link=infiniband fabric'
	cards 10 20 30 40 | start_up
	ports='^(a0:1,a1:1,a2:1,a3:1|b0:1,b1:1,b2:1,b3:1)$'
}

change_apply() {
	local stem
	for stem in b a; do
		echo "$stem{n} link=infiniband fabric" >/etc/rdmaname/draft
		mv /etc/rdmaname/draft "$rule_file"
		rdmaname apply --force >/dev/null
		pause_up_to 300
	done
}

set_up_lending() {
	new_disk 'a{n} link=infiniband fabric'
	cards 10 20 30 40 | start_up
	eventually rdma system set netns exclusive
	ip netns add pod
	ip netns attach host 1
	ports='^a0:1,(a1:1,)?a2:1,a3:1$'
}

change_lending() {
	rdma dev set a1 netns pod
	pause_up_to 200
	nsenter --net=/run/netns/pod rdma dev set a1 netns host
	pause_up_to 200
}

set_up_bond() {
	new_disk 'r{n} link=ethernet kind=physical fabric'
	grep -E '^0000:(18|3b)' machines/bonded-roce | start_up
	bring_ethernet_up
	ports='^r0:1,(r1:1,)?r2:1,r3:1$'
}

change_bond() {
	bond 18
	until names_are r0 r2 r3; do sleep 0.2; done
	pause_up_to 300
	ip link delete bond18
	bring_ethernet_up
	until names_are r{0..3}; do sleep 0.2; done
	pause_up_to 300
}

# An interface must be down to join a bond, and is down when it leaves. A job would fail then, so that is no false alarm.
bonded_link_is_down='(0000:18:00..) has no link'

fails_for_bonded_link() {
	local errors
	errors=$(grep '^error ' <<<"$1") && ! grep -qv "^error port-down: .*$bonded_link_is_down" <<<"$errors"
}

it "$ROUNDS rounds of verify and exec are right during: $RACE"
# Others' work on each event would take most of the time.
for file in /usr/lib/udev/rules.d/*; do
	[[ $file == */@(59-rdmaname|60-rdma-persistent-naming).rules ]] || : >"/etc/udev/rules.d/${file##*/}"
done
udevadm control --reload
modprobe --all mlx5_core mlx5_ib
"set_up_$RACE"
: >"$changes"
while [[ -e $changes ]]; do
	"change_$RACE"
	[[ ! -e $changes ]] || echo >>"$changes"
done &
for ((round = 1; round <= ROUNDS; round++)); do
	verdict=$(rdmaname verify --fabric 2>&1) || fails_for_bonded_link "$verdict" || fail "round $round: $verdict"
	# Nobody gives these RoCE ports an address, and exec is right to say so.
	given=$(rdmaname exec -- printenv UCX_NET_DEVICES 2>&1 | grep -v -e ' has no IP address,' -e "$bonded_link_is_down") || true
	[[ $given =~ $ports ]] || fail "round $round: exec gives $given"
done
echo "      $RACE: the host went to and fro $(wc -l <"$changes") times"
expect test "$(wc -l <"$changes")" -ge $((ROUNDS / 50))
expect_equal "$(service_log PRIORITY=3)" ''
rm "$changes"
