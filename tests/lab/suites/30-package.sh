# shellcheck shell=bash disable=SC2154
# Installing, upgrading, removing and purging the package.
# boot:
# installed: no

image=/mnt/image

# A second view of the root file system, with its own empty /run, whose changes go to memory.
mount_image() {
	mkdir -p /mnt/layers "$image"
	mount -t tmpfs tmpfs /mnt/layers
	mkdir /mnt/layers/{upper,work}
	mount -t overlay -o lowerdir=/,upperdir=/mnt/layers/upper,workdir=/mnt/layers/work overlay "$image"
	cp package.deb "$image/package.deb"
}

# for_service start|stop: if the package has the service.
for_service() {
	[[ ! -e /usr/lib/systemd/system/rdmaname.service ]] || systemctl "$1" rdmaname.service
}

# leftovers DIR...: whatever there has our name or our mark.
leftovers() {
	find "$@" -iname '*rdmaname*' -o -path '*/run/udev/rules.d/60-rdma-persistent-naming.rules'
}

# A later version, whose shipped rules would give another name.
build_upgrade() {
	dpkg-deb --raw-extract package.deb /tmp/upgrade
	sed -i 's/^Version: .*/&+1/' /tmp/upgrade/DEBIAN/control
	sed -i 's/^mlx5_ib/hca/' /tmp/upgrade/usr/lib/rdmaname/rules.d/90-mlx5.rules
	dpkg-deb -Znone --build /tmp/upgrade /tmp/upgrade.deb >/dev/null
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

# install_package FILE: until the service that it starts has had its say.
install_package() {
	dpkg -i "$1" && eventually service_has_verdict
}

it "without the package, sriov-host has rdma-core's names"
plug_sriov_host
expect_names "${sriov_stock_names[@]}"

it 'dpkg -i works in an image that is not booted, and leaves nothing in /run there or here'
mount_image
expect_renames 0 run chroot "$image" dpkg -i /package.deb
expect_status 0
expect test -x "$image$helper"
expect_equal "$(leftovers "$image/run" /run)" ''
umount "$image" /mnt/layers

it 'dpkg -i on a running host renames nothing, and says to run apply or reboot'
grep ^0101 machines/azure-hbv2 | plug
settle
expect_renames 0 run dpkg -i package.deb
expect_status 0
expect_match "$out" 'rdmaname apply.*reboot'

it 'a replayed add after the installation renames nothing either'
for_service stop
expect_renames 0 send_event add
expect_names "${sriov_stock_names[@]}" ibP257p0s0

it 'apply then gives the names, and they hold against a replayed add with no reboot'
run rdmaname apply
expect_status 0
settle
expect_renames 0 send_event add
expect_names "${sriov_stock_names[@]}" mlx5_ib0

it "an upgrade with other shipped rules renames nothing, and keeps the admin's rules and the record"
for_service start
rdmaname wait
# Not applied: no step of the package may put it in force.
save_rules 'cx3 pci=5e:00.0'
survivors=$(what_must_survive)
expect_match "$survivors" '"name":"mlx5_ib0"'
build_upgrade
expect_harmless install_package /tmp/upgrade.deb
expect grep -q ^hca /usr/lib/rdmaname/rules.d/90-mlx5.rules

it 'removal renames nothing, and keeps the rules and the record'
expect_harmless dpkg --remove rdmaname
expect test ! -e "$helper"
expect test ! -e /run/udev/rules.d/60-rdma-persistent-naming.rules

it 'so does installing again, and the names hold against a replayed add'
expect_harmless install_package package.deb
expect_renames 0 send_event add mlx5_ib0
expect_names "${sriov_stock_names[@]}" mlx5_ib0

it 'purging renames nothing and leaves nothing behind'
expect_renames 0 run dpkg --purge rdmaname
expect_status 0
expect_equal "$(leftovers /etc /run /var /usr/{bin,lib/udev,lib/systemd,share/doc,share/man/man8})" ''
expect test ! -e /usr/lib/rdmaname
expect_equal "$(systemctl list-units --all --no-legend --state=active,failed 'rdmaname*')" ''

it "after the purge, rdma-core's rule is in charge again"
send_event add mlx5_ib0
expect_names "${sriov_stock_names[@]}" ibP257p0s0
