# shellcheck shell=bash disable=SC2154
# A count moves while names are provisional, and never after.
# boot: --append systemd.mask=rdmaname.service
# quick: no
# kernel: 6.12

it 'a card that comes early enough takes its place in the count'
fresh_host 'rail{n} board_id=MT_0000000225 expect=3'
plug_cards 40 30
expect_names rail0 rail1
plug_cards 20
expect_names rail0 rail1 rail2

it 'settled devices keep their names when a card comes at a lower address'
# The quiet period is five seconds, and nothing announces its end.
sleep 5.5
expect_renames 1 plug_cards 10
expect_names rail3 rail0 rail1 rail2

it 'settled devices keep their names when a card goes'
unplug 0000:20:00.0
expect_renames 0 send_event add 'rail[12]'
expect_equal "$(names | tail -n 2)" $'0000:30:00.0 rail1\n0000:40:00.0 rail2'
