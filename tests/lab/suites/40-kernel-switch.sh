# shellcheck shell=bash disable=SC2154
# rdmaname=0 on the kernel command line, and the boot after it.
# boot: --machine azure-hbv2 --append systemd.mask=rdmaname.service --append rdmaname=0
# boot: --machine azure-hbv2 --append systemd.mask=rdmaname.service
# kernel: 6.1
# quick: no

settle

case $BOOT in
1)
	it 'with rdmaname=0, devices have the names that they have without the package'
	expect_names ibP257p0s0 roceP41969p0s2

	it 'with rdmaname=0, apply renames nothing and says why'
	expect_renames 0 run rdmaname apply
	expect_match "$out$err" 'rdmaname=0'

	save_rules 'front link=ethernet'
	sync
	cut_power
	;;
2)
	it 'the next boot names the devices, by the rule file saved before the power went'
	expect_names mlx5_ib0 front
	;;
esac
