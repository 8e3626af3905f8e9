# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# What only the verifier's baseline and the history can tell.
# boot:
# driver: mlx5
# kernel: 6.12
source harness/service.sh

# expect_check STATUS [REGEX]: the health check of the Slurm and NHC hooks.
expect_check() {
	run rdmaname verify --fabric --in-force
	expect_status "$1"
	expect_match "$out" "${2:-^ok}"
}

knows_active_ports() {
	[[ $(jq '[.others[] | select(.pci | startswith("0000:10:")) | .active_ports[]] | length' "$record") == "$1" ]]
}

it 'a port of a two-port card that has been active and is down fails the check'
new_disk
{ cards 10 && cards 10=11 | sed 's/00\.0/00.1/' && cards 20; } | start_up
eventually knows_active_ports 2
expect_check 0
tune 0000:10:00.0 link=down
expect_check 1 'port-down: ibp16s0f0:1 .* has no link'
tune 0000:10:00.0 link=up

it 'a rail that no rule names is missed, by jobs too, until it is waived'
detach 0000:20:00.0
expect_check 1 'missing: ibp32s0 \(0000:20:00.0\) is missing'
run rdmaname exec -- true
expect_status 125
expect rdmaname accept --force >/dev/null
expect_check 0 waived

it 'a boot counts once, however often /run/rdmaname is lost'
new_disk 'rail{n} link=infiniband'
cards 10 20 30 | start_up
eventually record_has rail{0..2}
rm -r /run/rdmaname
expect_renames 0 systemctl restart rdmaname.service
eventually status_matches '^ok: 3 devices'
expect_match "$(rdmaname status)" 'held for 1 boot'

it 'the names have held if the driver is unloaded just before a reboot'
rmmod mlx5_ib
eventually status_matches '^error: .*missing'
shut_down
modprobe mlx5_ib
cards 30 20 10 | start_up
eventually status_matches '^ok: 3 devices'
expect rdmaname history --strict --boots 2 >/dev/null

it 'the last boot stands in for a record that is lost'
shut_down
rm "$record"
cards 10 30 | start_up_broken
eventually status_matches '^error: .*missing \(rail1\), name-changed \(rail1\)'
expect_verdict 1 'error missing' 'error name-changed'
new_disk
