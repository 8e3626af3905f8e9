# shellcheck shell=bash disable=SC2154
# A renamed device with a real data path.
# boot: --append systemd.mask=rdmaname.service
# quick: no

it 'a soft-RoCE device is renamed when it is created'
fresh_host 'mlx5_ib0 kind=software'
add_soft_roce
expect_names mlx5_ib0

it 'udev still knows it as a RoCE device, which rdma-core tells by the name'
expect_match "$(udevadm info /sys/class/infiniband/mlx5_ib0)" ID_RDMA_ROCE=1

if with_ucx 'UCX sees it as mlx5_ib0:1'; then
	run ucx_info -d
	expect_status 0
	expect_match "$(grep Device: <<<"$out")" 'Device: mlx5_ib0:1'
fi

it 'rping passes on it'
start_rping_server
expect_rping_passes
wait "$rping_server" || true

it 'apply refuses while rping holds the device, and names the process'
start_rping_server
save_rules 'mlx5_ib9 kind=software'
expect_refusal 3 "mlx5_ib0 is in use by rping \(pid $rping_server\)"

it 'the refused rules are not in force'
expect_renames 0 send_event add
expect_names mlx5_ib0

it 'apply --force renames the open device, and the waiting rping still passes'
run rdmaname apply --force
expect_status 0
expect_names mlx5_ib9
expect_rping_passes
wait "$rping_server" || true

it 'apply goes ahead once rping has ended'
save_rules 'mlx5_ib0 kind=software'
run rdmaname apply
expect_status 0
expect_names mlx5_ib0
