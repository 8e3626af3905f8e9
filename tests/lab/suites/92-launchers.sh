# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# exec --rank under Debian's mpirun and srun.
# boot: --sockets 2
# quick: no
# system: debian12
# kernel: 6.12

source harness/service.sh
source harness/gpus.sh
source harness/slurm.sh

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# expect_ranks FIRST SECOND LAUNCHER...: the value of UCX_NET_DEVICES for each of two ranks.
expect_ranks() {
	# shellcheck disable=SC2016 # The rank's shell expands it.
	run timeout 120 "${@:3}" rdmaname exec --rank -- sh -c 'echo "${OMPI_COMM_WORLD_RANK:-$SLURM_PROCID} $UCX_NET_DEVICES"'
	expect_equal "$status $(sort <<<"$out")" "0 0 $1"$'\n'"1 $2"
}

boot_gpu_server
start_slurm 3600 Sockets=2 CoresPerSocket=1 ThreadsPerCore=1
eventually node_is 'idle none'

for launcher in mpirun srun; do
	it "$launcher gives each of two ranks its GPU's adapter, also with CUDA_VISIBLE_DEVICES=2,3,0,1"
	expect_ranks mlx5_ib0:1 mlx5_ib1:1 "$launcher" -n 2
	expect_ranks mlx5_ib2:1 mlx5_ib3:1 env CUDA_VISIBLE_DEVICES=2,3,0,1 "$launcher" -n 2
done

it 'with no GPUs, ranks that are bound to two NUMA nodes get the adapters there'
new_disk 'mlx5_ib{n} link=infiniband'
tree azure-gb300 10de: | start_up
expect_ranks mlx5_ib0:1,mlx5_ib1:1 mlx5_ib2:1,mlx5_ib3:1 mpirun -n 2 --map-by socket --bind-to socket
expect_ranks mlx5_ib2:1,mlx5_ib3:1 mlx5_ib0:1,mlx5_ib1:1 srun -n 2 --cpu-bind=map_cpu:1,0
stop_slurm

it 'an Open MPI job over UCX moves its data on the soft-RoCE device that exec chose, and none on the other'
new_disk 'rail{n} kind=software fabric'
add_soft_roce_rails
expect rdmaname wait
# UCX_TLS rules out shared memory. For the GID index, see the suite "env".
run env UCX_TLS=rc,self UCX_IB_GID_INDEX=0 timeout 120 mpirun -n 2 --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any \
	--mca btl self --mca osc ^ucx rdmaname exec --for openmpi rail1 -- NPopenmpi -l 4096 -u 4096 -n 20 -p 0 -o /dev/null
expect_status 0
expect test "$(sent_packets rail1)" -ge 100
expect_equal "$(sent_packets rail0)" 0
remove_soft_roce_rails
