# shellcheck shell=bash disable=SC2154
# Mistakes give one clear message and leave no wrong name.
# boot: --append systemd.mask=rdmaname.service

fresh_host
pin red green
plug_cards 10 20 30

it 'apply refuses a broken rule file, with file, line, cause and a suggestion'
save_rules 'amber pci=10:00.0' 'green bord_id=MT_0000000225'
expect_refusal 1 "$rule_file:2.*bord_id"
expect_match "$out" board_id

it 'apply refuses a name like a/b'
pin amber a/b
expect_refusal 1 "$rule_file:2.*a/b"

it 'apply refuses a name that is held by a device that no line matches'
pin amber ibp48s0
expect_refusal 1 ibp48s0

it 'apply refuses one fixed name for two devices'
save_rules 'amber pci=10:00.0,20:00.0'
expect_refusal 1 amber

it 'apply tells a user without root that it needs root'
pin amber green
expect_refusal 2 'root|[Pp]ermi' setpriv --reuid=65534 --regid=65534 --clear-groups

it 'apply tells root without CAP_NET_ADMIN what it lacks'
expect_refusal 2 'CAP_NET_ADMIN|[Pp]ermi' setpriv --bounding-set=-net_admin

it 'no refused apply has put its rules in force'
expect_renames 0 send_event add
expect_names red green ibp48s0

it 'with a broken line at boot, the helper logs it and follows the valid lines'
fresh_host 'red pci=10:00.0' 'green bord_id=MT_0000000225'
helper_log >/dev/null
plug_cards 20 10
expect_names red ibp32s0
expect_message "$(helper_log)" "$rule_file:2.*bord_id"

it 'with a name like a/b at boot, the helper logs it and never gives it to the kernel'
fresh_host
pin a/b green
plug_cards 10 20
expect_names ibp16s0 green
expect_message "$(helper_log)" "$rule_file:1.*a/b"

it 'with a taken name at boot, the holder keeps it and the helper logs the conflict'
fresh_host
pin ibp32s0
plug_cards 20
expect_renames 0 plug_cards 10
expect_names mlx5_0 ibp32s0
expect_message "$(helper_log)" ibp32s0
