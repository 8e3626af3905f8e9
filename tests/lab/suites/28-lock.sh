# shellcheck shell=bash disable=SC2154
# A lock that its holder does not give up. On one kernel, since it waits out the helper's whole patience.
# boot: --append systemd.mask=rdmaname.service
# quick: no
# kernel: 6.12

fresh_host
pin red green
plug_cards 20

it 'while another writer holds the lock, the helper gives up, renames nothing and still prints the rule'
pause_udev
cards 10 | plug
helper_log >/dev/null
exec {lock}>>/run/rdmaname/lock
flock "$lock"
run as_udev add mlx5_0 /usr/bin/timeout 60
exec {lock}>&-
expect_status 0
expect_equal "$out" "RDMANAME_RULE=$rule_file:1"
expect_names mlx5_0 green
expect_message "$(helper_log)" lock

it 'the next add names the device once the lock is free'
resume_udev
expect_names red green
