# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# Real cloud-init runs the manual's example from a local seed. Then the disk is cleaned, and boots as another machine.
# boot:
# boot: --machine azure-gb300.txt
# boot: --uuid 00000000-0000-0000-0000-000000000002 --machine azure-ndv4.txt
# system: debian13

source harness/service.sh
source harness/gpus.sh
source harness/manual.sh

seed=/var/lib/cloud/seed/nocloud

expect_cloud_init_passes() {
	systemctl start cloud-final.service
	expect_equal "$(jq -c .v1.errors /run/cloud-init/result.json)" '[]'
}

case $BOOT in
1)
	it 'an image gets the seed'
	mkdir -p "$seed"
	fenced docs/deploying.md yaml '#cloud-config' >"$seed/user-data"
	echo 'instance-id: lab' >"$seed/meta-data"
	# The guest has no network, SSH server or locales, and keys would take minutes.
	cat >/etc/cloud/cloud.cfg.d/99-lab.cfg <<-'CONFIG'
		datasource_list: [NoCloud]
		network: {config: disabled}
		cloud_init_modules: [write_files]
		cloud_config_modules: [runcmd]
		cloud_final_modules: [scripts_user]
	CONFIG
	rm /etc/cloud/cloud-init.disabled
	expect grep -q runcmd "$seed/user-data"
	;;
2)
	it "cloud-init runs the manual's example, and each adapter is named after its GPU"
	expect_cloud_init_passes
	expect_wanted_gpus azure-gb300 mlx5_ib
	expect_summary 0 '^ok: ' --strict --fabric
	expect record_has mlx5_ib{0..3}

	it 'cloud-init clean deletes the record and the history, and renames nothing'
	expect_renames 0 run cloud-init clean
	expect_status 0
	expect_equal "$(ls "$books")" ''
	;;
3)
	it 'a clone on other hardware starts afresh, and its history has only its own boot'
	expect_cloud_init_passes
	expect_wanted_gpus azure-ndv4 mlx5_ib
	expect_summary 0 '^ok: ' --strict
	expect_equal "$(rdmaname history --json | jq '.boots | length')" 1
	;;
esac
