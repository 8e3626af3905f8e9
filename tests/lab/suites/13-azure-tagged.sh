# shellcheck shell=bash disable=SC2154
# Azure's machines, with the DMI tag that says so.
# boot: --machine azure-ndv4 --append systemd.mask=rdmaname.service

hbv2_cases

it 'the InfiniBand VF is named by its address'
expect_match "$(rule_text_of mlx5_ib0)" 'pci=0101:00:00.0'

ndv4_case at-once 8 7 6 5 4 3 2 1 a
ndv4_case at-once 5 a 2 7 1 8 3 6 4
ndv4_case apart a 4 8 1 6 3 7 2 5
ndv4_case apart 7 3 5 8 2 a 6 4 1

it 'an absent card leaves a gap in the numbers'
fresh_host
ndv4_cards 4 1 | plug
settle
expect_names mlx5_ib0 mlx5_ib3
