# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# Devices in other network namespaces.
# boot:
# driver: mlx5 simhca
# kernel: 6.12
# quick: no
source harness/service.sh

in_pod=(ip netns exec pod)

lend() {
	rdma dev set "$1" netns "${2:-pod}"
}

give_back() {
	"${in_pod[@]}" rdma dev set "$1" netns host
	settle
}

our_files() {
	cat /run/rdmaname/{state,snapshot} "$books"/* | sha256sum
}

expect_no_alarm() {
	expect_verdict 0 'warning order'
	expect_equal "$(service_log PRIORITY=3)" ''
}

# The record is not in PCI order, so that numbering afresh would show.
new_disk 'ib{n} link=infiniband kind=physical expect=3' 'mlx5_vf{n} kind=vf'
cards 20 30 40 | start_up
hot_plug 10
eventually record_has ib3 ib0 ib1 ib2

it 'in shared mode a namespace sees all, and may change nothing'
ip netns add pod
run "${in_pod[@]}" rdmaname verify ib0
expect_status 0
run "${in_pod[@]}" rdmaname apply --renumber
expect_status 2
expect_names ib3 ib0 ib1 ib2
ip netns delete pod
eventually rdma system set netns exclusive
ip netns add pod
ip netns attach host 1

it 'a card in a pod is lent: list says so, and verify, wait and doctor are content'
lend ib1
expect_no_alarm
expect_match "$(rdmaname list)" $'\nib1 +0000:30:00.0 [^\n]* lent '
expect_equal "$(rdmaname list --json | jq -r '.lent[].name')" ib1
expect rdmaname wait --timeout 10
expect_equal "$(rdmaname doctor --json | jq '[.findings[] | select(.code | test("missing|device"))] | length')" 0
eventually status_matches '3 devices, 3 named by rules, 1 in another network namespace'
run rdmaname verify ib1
expect_match "$status $out" '^1 .*ib1 is in another network namespace'

it 'in the pod, verify and env judge the one card that is there'
run "${in_pod[@]}" rdmaname verify ib1
expect_equal "$status $out" '0 ok: 1 device, 1 named by rules'
run "${in_pod[@]}" rdmaname env --for ucx --strict
expect_equal "$status $out" '0 export UCX_NET_DEVICES=ib1:1'

it "that holds in a container too, which has none of the host's files"
run "${in_pod[@]}" unshare --mount sh -c "mount -t tmpfs none /run && mount -t tmpfs none $books && rdmaname wait && rdmaname verify 'ib*'"
expect_equal "$status $out" '0 ok: 1 device given to this container'

it 'in the pod no verb writes anything'
sleep 1
before=$(our_files)
for verb in accept apply reset watch; do
	run timeout 10 "${in_pod[@]}" rdmaname "$verb"
	expect_match "$status $err" "^2 .*not the host's network namespace"
done
expect "${in_pod[@]}" rdmaname wait --timeout 5
expect_equal "$(our_files)" "$before"

it 'cards come and go in any order, across a restart, an apply and an accept'
lend ib3
systemctl restart rdmaname.service
lend ib0
expect rdmaname apply >/dev/null
give_back ib1
expect rdmaname accept >/dev/null
lend ib2
lend ib1
expect_no_alarm
give_back ib0
give_back ib3
expect_no_alarm
expect record_has ib3 ib0 ib1 ib2

it 'lent cards are known again when the state is lost'
systemctl stop rdmaname.service
rm /run/rdmaname/state
systemctl start rdmaname.service
await_names
expect_no_alarm

it 'when the pod ends, its cards have their names, even one that it renamed'
"${in_pod[@]}" rdma dev set ib2 name theirs
ip netns delete pod
eventually names_are ib3 ib0 ib1 ib2
expect_no_alarm
ip netns add pod

it 'a lent VF keeps its number, and the next one takes another'
vf() {
	echo "0000:20:00.$1 15b3:101c ib MT_0000000225 020000000000000$1 mlx5_%d 0000:20:00.0" | plug
	settle
}
vf 1
lend mlx5_vf0
vf 2
expect rdmaname apply >/dev/null
give_back mlx5_vf0
expect_names ib3 ib0 mlx5_vf0 mlx5_vf1 ib1 ib2

it 'a card that dies while another is lent is missing, and so is one that dies in the pod'
lend ib1
detach 0000:40:00.0
eventually status_matches '^error: .*missing \(ib2\)'
detach 0000:30:00.0
eventually status_matches '^error: ib1 .*\(and 1 more: ib2\);.* missing'
expect_verdict 1 'error missing'

new_disk
ip netns delete pod
ip netns delete host
eventually rdma system set netns shared
