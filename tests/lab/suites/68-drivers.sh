# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# What real drivers and firmware do: slow registration, hangs, EAGAIN, key tables, NVSwitch functions and switchdev.
# boot:
# quick: no
# kernel: 6.12
source harness/service.sh

vpd_reads=/sys/module/simhca/parameters/vpd_reads

# tuned BUS KEY=VALUE: the lines of a card that is set so before it gets its device.
tuned() {
	echo "0000:$1:00.0 15b3:101b ib"
	echo "0000:$1:00.0 set $2"
	cards "$1"
}

it "no device's first event carries our name, although another's helper sees it registering"
new_disk 'ib{n} link=infiniband'
systemctl start rdmaname.service
udevadm monitor --kernel --subsystem-match=infiniband >/run/lab-first-events &
monitor=$!
eventually grep -q KERNEL /run/lab-first-events
pause_udev
cards 10 | plug
tuned 20 register_ms=1500 | plug &
eventually test -e /sys/class/infiniband/mlx5_1
strace -f -o /run/lab-helper-calls -e trace=sendmsg env -i ACTION=add SUBSYSTEM=infiniband \
	DEVPATH="$(realpath /sys/class/infiniband/mlx5_0 | cut -c 5-)" "$helper" >/dev/null
wait $!
expect_names ib0 mlx5_1
resume_udev
expect_names ib0 ib1
kill "$monitor"
expect_equal "$(awk '$2 == "add" { sub(/.*\//, "", $3); print $3 }' /run/lab-first-events | paste -s -d ' ')" 'mlx5_0 mlx5_1'

it 'where no event comes, wait sits out the registration and then renames'
pause_udev
tuned 30 register_ms=1500 | plug &
eventually test -e /sys/class/infiniband/mlx5_0
expect rdmaname wait
wait $!
expect_names ib0 ib1 ib2
resume_udev

it "with one card's firmware hung, the others are named, and the verdict comes within 15 s and names it"
new_disk 'ib{n} link=infiniband'
systemctl start rdmaname.service
cards 10 20 | plug
tune 0000:20:00.0 hung=1
started=$SECONDS
cards 30 | plug
settle
expect_names ib0 ib1 ib2
eventually status_matches '^error: .*unusable \(ib1\)$'
expect test $((SECONDS - started)) -le 15

it 'verify, list, env and doctor each name it within 15 s, and a new card is named meanwhile'
for verb in verify list env doctor; do
	{ timeout 15 rdmaname "$verb" 2>&1 || echo "status $?"; } >"/run/lab-$verb" &
	verbs+=($!)
done
plug_cards 40
expect_names ib0 ib1 ib2 ib3
wait "${verbs[@]}"
expect_match "$(</run/lab-verify)" 'ib1 does not answer.*status 1$'
expect_match "$(</run/lab-list)" $'ib2 [^\n]* active .*the firmware of ib1 does not answer; see dmesg$|^[^\n]*firmware of ib1.*ib2 [^\n]* active '
expect_match "$(</run/lab-env)" 'the firmware of ib1 does not answer.*export'
expect_match "$(</run/lab-doctor)" 'hung or crashed on ib1.*status 1$'
tune 0000:20:00.0 hung=0

it 'an open that fails with EAGAIN for a moment is tried again'
new_disk 'ib0 link=infiniband'
tuned 10 inactive_ms=1500 | plug
settle
run rdmaname verify --json
expect_equal "$(jq -c '[.findings[].code] - ["unsettled"]' <<<"$out")" '[]'

it 'after a fatal error the firmware is named'
tune 0000:10:00.0 fatal=1
run rdmaname verify
expect_match "$status $out" '^1 .*ib0 cannot be opened, since its firmware has failed'

it 'the key table is read past a gap'
new_disk 'ib0 link=infiniband'
tuned 10 pkeys=7fff,0,8012 | plug
settle
expect_equal "$(rdmaname list --json | jq -c '.devices[0] | [.pkey, .ports[0].pkeys]')" '["0x8012",["0x7fff","0x8012"]]'
run rdmaname doctor --json
expect_equal "$(jq -c '[.adapters[].status, (.findings[] | select(.code == "partition"))]' <<<"$out")" '["ok"]'

it 'an idle Ethernet function with the PCI id of the InfiniBand card is not awaited'
echo '0000:20:00.0 15b3:101b eth' | plug
expect rdmaname wait --timeout 20

it 'on a B200 the NVSwitch functions are told by one reading of the VPD, and jobs get the rails'
new_disk 'rail{n} internal=no expect=8 fabric'
before=$(<"$vpd_reads")
start_up <machines/b200-roce
expect_equal "$(rdmaname list --json | jq -c '[.devices[] | select(.internal).pci[10:]]')" '[".0",".1",".2",".3"]'
expect_equal "$("${nobody[@]}" rdmaname env --for ucx 2>/dev/null)" "export UCX_NET_DEVICES=$(echo rail{0..7}:1 | tr ' ' ,)"
once=$(($(<"$vpd_reads") - before))
expect test "$once" -gt 0
send_event add
systemctl restart rdmaname.service
expect rdmaname apply --strict >/dev/null
expect_equal "$(($(<"$vpd_reads") - before))" "$once"

it 'with no fabric line they are no job ports either, and plan warns of a count that has them'
save_rules 'dev{n} kind=physical'
run rdmaname apply
expect_match "$status $out" '^0 .*warning internal'
run rdmaname env
expect_match "$status $out$err" "^1 .*only links to this machine's NVSwitches"
run rdmaname doctor --json
expect_equal "$(jq -c '[.adapters[:4][].status, .adapters[4].status, .verdict]' <<<"$out")" \
	'["unused","unused","unused","unused","error","error"]'

it 'in switchdev mode list shows the uplink, and env, doctor and selftest name the cause'
new_disk 'rail{n} kind=physical fabric'
start_up <machines/switchdev
expect_verdict 0
expect_equal "$(rdmaname list --json | jq -c '.devices[0] | [(.ports | length), .netdev == .ports[-1].netdev, .netdev != null]')" '[12,true,true]'
run rdmaname env
expect_match "$status $out$err" '^1 .*switchdev mode.*Make a VF'
run rdmaname doctor
expect_match "$status $out" '^1 .*switchdev mode.*Make a VF'
run rdmaname selftest --json
expect_equal "$(jq -c '[.findings[].code]' <<<"$out")" '["no-adapter"]'

it 'the running service does not keep ib_core from being unloaded, and the cards get their names back'
new_disk 'ib{n} link=infiniband'
cards 20 | start_up
hot_plug 10
mapfile -t modules < <(awk '$1 ~ /^(simhca|ib_|rdma_|iw_|rpcrdma|siw)/ { print $1 }' /proc/modules)
eventually modprobe --remove --all "${modules[@]}"
expect test ! -e /sys/module/ib_core
modprobe --all simhca ib_uverbs rdma_ucm ib_umad
hot_plug 10 20
expect_names ib1 ib0

it 'when /run/rdmaname is lost, a draft rule renames no live card'
save_rules 'draft{n} link=infiniband'
rm -rf /run/rdmaname/*
systemctl restart rdmaname.service
eventually status_matches pending
expect_names ib1 ib0
expect rdmaname apply >/dev/null
expect_names draft0 draft1
new_disk
