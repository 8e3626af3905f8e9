# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# A real initramfs that has the driver and rdma-core's rule, so that devices reach us already renamed.
# boot: --initramfs initramfs-tools --machine azure-ndv4
# boot: --initramfs dracut --machine azure-ndv4
# boot: --initramfs dracut --machine azure-ndv4
# system: debian13

source harness/service.sh

tools=([1]=initramfs-tools [2]=dracut)

if ((BOOT <= 2)); then
	it "${tools[BOOT]} has renamed all nine devices, and they get our names all the same"
	# The ls of initramfs-tools prints more than the name.
	expect_equal "$(grep -cwE '(ib|roce)P[0-9]+p0s[02]' /run/lab-initramfs-names)" 9
	await_names
	expect_ndv4_names
	expect_verdict 0
	expect_equal "$(helper_log)" ''
	expect_equal "$(jq .repairs <<<"$out")" 0
	eventually record_has mlx5_ib{0..7} mlx5_an0

	it "after ${tools[BOOT]}, the links in /dev/infiniband have our names and no others"
	# udev has the uverbs module loaded after the names are final.
	eventually test -e /dev/infiniband/by-ibdev
	settle
	expect_equal "$(cd /dev/infiniband/by-ibdev && echo *)" "$(echo uverbs-mlx5_{an0,ib{0..7}})"
	((BOOT == 1)) || save_rules 'keep link=ethernet'
else
	it 'keep cannot bring back a name that the initramfs has taken, and verify says so'
	await_names
	expect_names mlx5_ib{0..7} roceP41969p0s2
	expect_verdict 0 'warning name-changed' 'warning not-kept'
fi
