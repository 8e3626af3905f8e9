# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# Cards that come under another line, or under none.
# boot:
# quick: no
# kernel: 6.12

source harness/service.sh

new_disk 'rail{n} link=infiniband' 'roce{n} link=ethernet'
cards 10 20 30 | start_up

it 'edited rules rename nothing, and are pending'
save_rules 'front pci=30:00.0' 'rail{n} link=infiniband start=1' 'roce{n} link=ethernet'
eventually status_matches '^warning: .*pending'
expect_names rail{0..2}
expect_verdict 0 'warning pending'

it 'at the next boot a card follows its new line, and a count with a new start is renumbered'
reboot_with 30 20 10
expect_names rail1 rail2 front
expect_verdict 0
eventually record_has rail1 rail2 front

it 'a card whose link type was switched follows its new line, with a warning'
shut_down
{ cards 10 30 && link=eth cards 20; } | start_up
expect_names rail1 roce0 front
expect_verdict 0 'warning reassigned'

it 'a card that no line matches and that has another name than last boot is not touched, with a warning'
new_disk
cards 40=a1 | start_up
expect_names ibp64s0
eventually grep -qs ibp64s0 "$record"
reboot_with 50=a1
expect_names ibp80s0
expect_verdict 0 'warning name-changed'

it 'accept ends that warning'
rdmaname accept >/dev/null
expect_verdict 0
