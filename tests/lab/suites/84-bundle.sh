# shellcheck shell=bash disable=SC2154
# The static bundle, installed as its README says.
# boot:
# boot: --machine azure-ndv4
# installed: no
# needs: bundle
# kernel: 6.1
# quick: no

case $BOOT in
1)
	it "the bundle's helper needs no shared library"
	cp -RP bundle/usr bundle/optional/usr /
	run ldd "$helper"
	expect_match "$out$err" 'statically linked'
	# A static program cannot load iconv's modules.
	echo 'front link=ethernet' | iconv -t UTF-16 >/run/lab-rules
	install -D -m 644 /run/lab-rules "$rule_file"
	rm -r /usr/lib/*/gconv
	sync
	cut_power
	;;
2)
	it 'the bundle alone names azure-ndv4 at boot, also by a rule file in UTF-16'
	settle
	expect_names mlx5_ib{0..7} front
	expect_match "$(rule_of mlx5_ib0)" '/90-mlx5.rules:'
	expect test ! -e /usr/bin/rdmaname
	expect_equal "$(helper_log)" ''
	cut_power
	;;
esac
