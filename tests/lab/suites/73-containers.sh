# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# Containers that are given some of the devices.
# boot: --sockets 2
# quick: no
# kernel: 6.12

source harness/service.sh
source harness/gpus.sh

node_of() {
	local node=("/sys/class/infiniband/$1/device/infiniband_verbs"/*)
	echo "/dev/infiniband/${node[0]##*/}"
}

# container [OPTION]... COMMAND...: it has the host's /usr, and nothing else of the host's.
container() {
	SYSTEMD_LOG_LEVEL=warning systemd-nspawn --quiet --pipe --register=no --keep-unit --directory=/ \
		--volatile=yes --link-journal=no --bind-ro=/etc/libibverbs.d --bind=/dev/infiniband/rdma_cm "$@"
}

new_disk 'mlx5_store pci=0000:10:00.0' "$gpu_line"
{ cards 10 && tree azure-gb300; } | start_up
one_card=--bind=$(node_of mlx5_ib2)

# judge_one_card OPTION...
judge_one_card() {
	run container "$one_card" "$@" bash -c 'rdmaname verify --strict --fabric --json && rdmaname list --json &&
		rdmaname env --json --strict && LOCAL_RANK=0 rdmaname exec --rank -- jq -n env.UCX_NET_DEVICES; rdmaname doctor --json'
	expect_equal "$(jq -cs '[.[0].verdict, .[0].settled, [.[1].devices[] | .name, .gpu], .[2].ports, .[3]]' <<<"$out")$err" \
		'["ok",true,["mlx5_ib2",2],["mlx5_ib2:1"],"mlx5_ib2:1"]'
	expect_equal "$(jq -cs '[.[4].findings[] | select(.code | test("memlock|ipoib") | not).message]' <<<"$out")" '[]'
}

it "with one card and none of the host's files, every verb judges that card"
judge_one_card
it "the same with the host's /run, and in a network namespace"
judge_one_card --bind-ro=/run/rdmaname --private-network
it "the same with the host's rules"
judge_one_card --bind-ro=/etc/rdmaname

it "with all devices and the host's rules, a rank gets what it gets on the host"
run container --bind=/dev/infiniband --bind-ro=/etc/rdmaname --setenv=LOCAL_RANK=1 rdmaname exec --rank -- printenv UCX_NET_DEVICES NCCL_IB_HCA
expect_equal "$status $out$err" $'0 mlx5_ib1:1\n=mlx5_ib0:1,mlx5_ib1:1,mlx5_ib2:1,mlx5_ib3:1'

it "a container that shares the host's processes is known by its /run"
run unshare --mount sh -c 'mount -t tmpfs none /run && rdmaname verify'
expect_equal "$status $out" '0 ok: 5 devices given to this container'

# As enroot does it: the host's processes, and directories of devices that are made anew.
as_enroot() {
	# shellcheck disable=SC2016 # The inner shell expands them.
	unshare --mount bash -ec '
		mount -t tmpfs none /mnt && mkdir /mnt/{class,dev,run} && cp -a /run/rdmaname /mnt/run
		for name in $0; do
			ln -s "$(realpath "/sys/class/infiniband/$name")" /mnt/class
			cp -a "/dev/infiniband/$(ls "/sys/class/infiniband/$name/device/infiniband_verbs")" /mnt/dev
		done
		mount --bind /mnt/class /sys/class/infiniband && mount --bind /mnt/dev /dev/infiniband && mount --bind /mnt/run /run
		exec "$@"' "$@"
}

it "with the host's processes and the host's state, a container runs on the cards that it has"
run as_enroot 'mlx5_ib1 mlx5_ib3' rdmaname exec -- printenv UCX_NET_DEVICES
expect_equal "$status $out$err" '0 mlx5_ib1:1,mlx5_ib3:1'
run as_enroot "$(echo mlx5_ib{0..3} mlx5_store)" rdmaname verify --strict
expect_match "$status $out" '^0 ok: '

it "a pod with all RoCE cards and no rules gets the rails, and not the front end"
new_disk 'rail{gpu} pci_id=15b3:1021 fabric' 'front{n} kind=physical'
tree lenovo-4xh100 | start_up
run container --bind=/dev/infiniband rdmaname env --format names
expect_equal "$status $out" '0 rail0,rail1,rail2,rail3'

it 'a container that was given nothing is told so'
run container rdmaname exec -- true
expect_match "$status $err" '^125 .*no RDMA devices were given to this container'
run container rdmaname doctor
expect_match "$status $out" '^1 .*--device /dev/infiniband'

# The interface moves in either mode, and the RDMA device only in exclusive mode.
for mode in shared exclusive; do
	it "in $mode mode, a namespace that holds one RoCE VF is given that"
	new_disk 'mlx5_pf{n} kind=physical' '{pf}v{vf} kind=vf'
	eventually rdma system set netns "$mode"
	{
		link=eth cards 20
		for vf in 1 2; do echo "0000:20:00.$vf 15b3:101c eth MT_0000000225 020000000000000$vf mlx5_%d 0000:20:00.0"; done
	} | start_up
	ip netns add pod
	interface=(/sys/bus/pci/devices/0000:20:00.2/net/*)
	ip link set "${interface[0]##*/}" netns pod
	[[ $mode == shared ]] || rdma dev set mlx5_pf0v1 netns pod
	ip -netns pod address add 192.0.2.5/24 dev "${interface[0]##*/}"
	ip -netns pod link set "${interface[0]##*/}" up
	run ip netns exec pod rdmaname exec --rank -- printenv UCX_NET_DEVICES
	expect_equal "$status $out$err" '0 mlx5_pf0v1:1'
	expect ip netns exec pod rdmaname verify --fabric --strict >/dev/null
	ip netns delete pod
done
new_disk
eventually rdma system set netns shared
