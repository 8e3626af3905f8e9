# shellcheck shell=bash disable=SC2154
# The cases that the .deb and the RPM must both pass. The suite sets the files $package and $upgrade, the commands
# $install and $remove, and $service_after_install. Its build_upgrade makes a later version with other shipped rules.

image=/mnt/image

# A second view of the root file system, with its own empty /run, whose changes go to memory.
mount_image() {
	mkdir -p /mnt/layers "$image"
	mount -t tmpfs tmpfs /mnt/layers
	mkdir /mnt/layers/{upper,work}
	mount -t overlay -o lowerdir=/,upperdir=/mnt/layers/upper,workdir=/mnt/layers/work overlay "$image"
	cp "$package" "$image/"
}

# leftovers DIR...: whatever there has our name or our mark.
leftovers() {
	find "$@" -iname '*rdmaname*' -o -path '*/run/udev/rules.d/60-rdma-persistent-naming.rules'
}

what_must_survive() {
	cat "$rule_file"
	jq -c '.entries | map({name, pci, guid})' /var/lib/rdmaname/record.json
}

# expect_harmless COMMAND...
expect_harmless() {
	expect_renames 0 run "$@"
	expect_status 0
	expect_equal "$(what_must_survive)" "$survivors"
}

# The service renames nothing after it has given its verdict.
service_has_verdict() {
	[[ $(systemctl show --value --property=StatusText rdmaname.service) =~ ^(ok|warning): ]]
}

service_run() {
	systemctl show --value --property=InvocationID rdmaname.service
}

# install_package FILE: until the service has had its say.
install_package() {
	"${install[@]}" "$1" && systemctl start rdmaname.service && eventually service_has_verdict
}

it "without the package, sriov-host has rdma-core's names"
plug_sriov_host
expect_names "${sriov_stock_names[@]}"

it 'the package installs in an image that is not booted, and leaves nothing in /run there or here'
mount_image
expect_renames 0 run chroot "$image" "${install[@]}" "/${package##*/}"
expect_status 0
expect test -x "$image$helper"
expect_equal "$(leftovers "$image/run" /run)" ''
umount "$image" /mnt/layers

it 'installing on a running host renames nothing, and says to run apply or reboot'
grep ^0101 machines/azure-hbv2 | plug
settle
expect_renames 0 run "${install[@]}" "$package"
expect_status 0
expect_match "$out" 'rdmaname apply.*reboot'
expect systemctl --quiet is-enabled rdmaname.service
expect_equal "$(systemctl is-active rdmaname.service || true)" "$service_after_install"

it 'a replayed add after the installation renames nothing either'
systemctl stop rdmaname.service
expect_renames 0 send_event add
expect_names "${sriov_stock_names[@]}" ibP257p0s0

it 'apply then gives the names, and they hold against a replayed add with no reboot'
run rdmaname apply
expect_status 0
settle
expect_renames 0 send_event add
expect_names "${sriov_stock_names[@]}" mlx5_ib0

it "an upgrade with other shipped rules renames nothing, and keeps the admin's rules and the record"
systemctl start rdmaname.service
rdmaname wait
# Not applied: no step of the package may put it in force.
save_rules 'cx3 pci=5e:00.0'
survivors=$(what_must_survive)
expect_match "$survivors" '"name":"mlx5_ib0"'
build_upgrade
run_before=$(service_run)
expect_harmless install_package "$upgrade"
expect test "$(service_run)" != "$run_before"
expect grep -q ^hca /usr/lib/rdmaname/rules.d/90-mlx5.rules

it 'removal renames nothing, and keeps the rules and the record'
expect_harmless "${remove[@]}" rdmaname
expect test ! -e "$helper"
expect test ! -e /run/udev/rules.d/60-rdma-persistent-naming.rules

it 'so does installing again, and the names hold against a replayed add'
expect_harmless install_package "$package"
expect_renames 0 send_event add mlx5_ib0
expect_names "${sriov_stock_names[@]}" mlx5_ib0
