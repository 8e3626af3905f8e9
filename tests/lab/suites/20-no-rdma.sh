# shellcheck shell=bash disable=SC2154
# A kernel without RDMA. First in its boot, because simhca never lets ib_core go.
# boot: --append systemd.mask=rdmaname.service

it 'a host with no adapter boots with no failed unit'
expect_equal "$(systemctl --failed --no-legend)" ''

echo 'install ib_core /bin/false' >/etc/modprobe.d/no-rdma.conf
modprobe --remove ib_core

for verb in list plan apply; do
	it "$verb says that the kernel has no RDMA support"
	run rdmaname "$verb"
	expect_status 2
	expect_message "$err" 'RDMA.*(support|ib_core)'
	expect test ! -d /sys/module/ib_core
done

rm /etc/modprobe.d/no-rdma.conf
