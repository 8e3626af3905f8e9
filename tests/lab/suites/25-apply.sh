# shellcheck shell=bash disable=SC2154
# Changing the rules of a running host.
# boot: --append systemd.mask=rdmaname.service

fresh_host
pin red green blue
plug_cards 20 30 10

it 'saving a rule file renames nothing, even when events follow'
pin green red blue
expect_renames 0 send_event add
expect_names red green blue

it 'a card that is plugged after the save still follows the rules in force'
unplug 0000:20:00.0
plug_cards 20
expect_names red green blue

it 'plan shows the saved rules and renames nothing'
expect_renames 0 run rdmaname plan --json
expect_status 0
expect_equal "$(jq -r '.devices | sort_by(.pci) | map("\(.name)>\(.target)") | join(" ")' <<<"$out")" \
	'red>green green>red blue>blue'

it 'apply exchanges two names in three renames'
expect_renames 3 run rdmaname apply
expect_status 0
expect_names green red blue

it 'apply rotates three names in four renames'
pin red blue green
expect_renames 4 run rdmaname apply
expect_status 0
expect_names red blue green

it 'a second apply renames nothing'
expect_renames 0 run rdmaname apply
expect_status 0
