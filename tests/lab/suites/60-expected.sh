# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# A card that only "expect" knows of.
# boot:
# quick: no
# kernel: 6.12

source harness/service.sh
source harness/slurmd.sh

it 'slurmd sees final names only, when an expected card comes 20 seconds late'
install_slurmd
new_disk 'rail{n} board_id=MT_0000000225 expect=2'
keep_clear_of_the_deadline
cards 30 | plug_together
systemctl start --no-block rdmaname.service slurmd.service
expect_names rail0
comes_late 20
expect_slurmd_saw rail0 rail1
expect_verdict 0
