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
# Slurm knows a GPU by its node. No NVIDIA driver is loaded, so rdmaname does not look at these.
for gpu in 0 1 2 3; do mknod "/dev/nvidia$gpu" c 195 "$gpu"; done
echo 'Name=gpu File=/dev/nvidia[0-3] Flags=nvidia_gpu_env' >/etc/slurm/gres.conf
slurm_settings=$'GresTypes=gpu\nSelectType=select/cons_tres' start_slurm 3600 Sockets=2 CoresPerSocket=1 ThreadsPerCore=1 Gres=gpu:4
eventually node_is 'idle none'

it "mpirun gives each of two ranks its GPU's adapter, also with CUDA_VISIBLE_DEVICES=2,3,0,1"
expect_ranks mlx5_ib0:1 mlx5_ib1:1 mpirun -n 2
expect_ranks mlx5_ib2:1 mlx5_ib3:1 env CUDA_VISIBLE_DEVICES=2,3,0,1 mpirun -n 2

it 'srun gives each task the adapter of its number, or those of its two GPUs'
expect_ranks mlx5_ib0:1 mlx5_ib1:1 srun -n 2 --gres=gpu:4
expect_ranks mlx5_ib0:1,mlx5_ib1:1 mlx5_ib2:1,mlx5_ib3:1 srun -n 2 --gpus-per-task=2

it 'one task on the node gets all, and so does a batch script'
all=mlx5_ib0:1,mlx5_ib1:1,mlx5_ib2:1,mlx5_ib3:1
run timeout 120 srun -n 1 --gres=gpu:4 rdmaname exec --rank -- printenv UCX_NET_DEVICES
expect_equal "$status $out$err" "0 $all"
expect timeout 120 sbatch --quiet --wait -n 2 --gres=gpu:4 --output=/run/lab-slurm/batch \
	--wrap 'rdmaname exec --rank -- printenv UCX_NET_DEVICES'
expect_equal "$(</run/lab-slurm/batch)" "$all"

it 'mpirun inside a job gives each rank its own, though LOCAL_RANK is 0 as under enroot'
expect_ranks mlx5_ib0:1 mlx5_ib1:1 salloc --quiet -n 2 --gres=gpu:4 env LOCAL_RANK=0 mpirun -n 2

it 'with no GPUs, ranks that are bound to two NUMA nodes get the adapters there'
new_disk 'mlx5_ib{n} link=infiniband'
tree azure-gb300 10de: | start_up
expect_ranks mlx5_ib0:1,mlx5_ib1:1 mlx5_ib2:1,mlx5_ib3:1 mpirun -n 2 --map-by socket --bind-to socket
expect_ranks mlx5_ib2:1,mlx5_ib3:1 mlx5_ib0:1,mlx5_ib1:1 srun -n 2 --cpu-bind=map_cpu:1,0
stop_slurm
rm /etc/slurm/gres.conf /dev/nvidia?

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
