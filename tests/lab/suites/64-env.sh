# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# A job that takes its devices from env.
# boot:
# kernel: 6.12

source harness/service.sh

sent_packets() {
	cat /sys/class/infiniband/mlx5_ib0/ports/1/hw_counters/sent_pkts
}

perftest_listens() {
	[[ $(ss --no-header --listening --tcp 'sport = :13337') ]]
}

it 'the output of env makes UCX transfer over a renamed soft-RoCE device'
new_disk 'mlx5_ib0 kind=software fabric'
add_soft_roce
await_names
eval "$(rdmaname env)"
expect_equal "$(printenv UCX_NET_DEVICES)" mlx5_ib0:1
# Two processes of one host would otherwise use shared memory.
export UCX_TLS=rc
# With the IPv4 GID, UCX drops the datagrams that soft-RoCE loops back, whatever the device's name.
export UCX_IB_GID_INDEX=0
before=$(sent_packets)
timeout 90 ucx_perftest &>/run/lab-perftest &
server=$!
eventually perftest_listens
run timeout 90 ucx_perftest 127.0.0.1 -t tag_bw -s 4096 -n 50 -w 1
expect_status 0
expect wait "$server"
expect test "$(($(sent_packets) - before))" -ge 50

it 'verify opens the devices that env selects, and fails on one that is not there'
run rdmaname verify "$UCX_NET_DEVICES"
expect_status 0
run rdmaname verify rxe0:1
expect_status 1
expect_match "$out" unusable

rdma link delete mlx5_ib0
