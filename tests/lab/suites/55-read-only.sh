# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# A read-only root with /var on tmpfs, as diskless nodes have.
# boot:
# boot: --machine azure-ndv4
# system: debian13

source harness/service.sh

if ((BOOT == 1)); then
	it 'an image is made read-only'
	sed -i 's| / ext4 rw | / ext4 ro |' /etc/fstab
	echo 'tmpfs /var tmpfs mode=755 0 0' >>/etc/fstab
	expect grep -q ' ro ' /etc/fstab
else
	it 'the devices are named, recorded and verified'
	expect_match "$(findmnt --noheadings --output OPTIONS /)" '^ro,'
	expect_equal "$(findmnt --noheadings --output FSTYPE /var)" tmpfs
	await_names
	expect_ndv4_names
	expect_verdict 0
	eventually status_matches '^ok: '
	eventually record_has mlx5_ib{0..7} mlx5_an0
	expect_equal "$(helper_log)" ''

	it 'the service undoes a foreign rename'
	rdma dev set mlx5_ib3 name other
	eventually names_are mlx5_ib{0..7} mlx5_an0

	it 'rules in /run can be applied'
	mkdir /run/rdmaname/rules.d
	echo 'mlx5_front link=ethernet' >/run/rdmaname/rules.d/50-site.rules
	run rdmaname apply
	expect_status 0
	expect_names mlx5_ib{0..7} mlx5_front
fi
