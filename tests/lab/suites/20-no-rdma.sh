# shellcheck shell=bash disable=SC2154
# A kernel without RDMA. First in its boot, before anything holds ib_core.
# boot: --append systemd.mask=rdmaname.service

it 'a host with no adapter boots with no failed unit'
expect_equal "$(systemctl --failed --no-legend)" ''

echo 'install ib_core /bin/false' >/etc/modprobe.d/no-rdma.conf
modprobe --remove ib_core

for verb in list plan apply; do
	it "$verb says that the kernel has no RDMA support"
	run rdmaname "$verb"
	expect_status 2
	expect_message "$err" 'no RDMA support'
	expect test ! -d /sys/module/ib_core
done

it 'the helper says so too, and gives udev no property'
run env -i ACTION=add SUBSYSTEM=infiniband DEVPATH=/devices/virtual/infiniband/rxe0 "$helper"
expect_status 1
expect_equal "$out" ''
expect_message "$(helper_log)" 'no RDMA support'

rm /etc/modprobe.d/no-rdma.conf
