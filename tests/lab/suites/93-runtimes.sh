# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# The lines of docs/jobs.md for containers, with the real Podman and Apptainer.
# boot: --sockets 2
# needs: runtimes
# quick: no
# system: debian12
# kernel: 6.12

source harness/service.sh
source harness/gpus.sh

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
dpkg --force-depends --unpack runtimes/*.deb >/dev/null
mkdir -p /opt/apptainer /etc/containers /var/tmp/image/{usr,etc,dev,proc,sys,run,tmp,root,var/tmp}
tar -C /opt/apptainer -xf runtimes/apptainer.tar
PATH=$PATH:/opt/apptainer/bin
# Apptainer mounts these.
touch /etc/{localtime,resolv.conf}
printf '%s\n' '[containers]' 'netns="host"' 'cgroups="disabled"' '[engine]' 'events_logger="none"' >/etc/containers/containers.conf
printf '%s\n' '[storage]' 'driver="vfs"' 'runroot="/run/containers"' 'graphroot="/var/tmp/containers"' >/etc/containers/storage.conf

# The image is the guest's own /usr, so it has rdmaname, Open MPI and ./app, which prints what it was given.
image=/var/tmp/image
cp -a /bin /sbin /lib /lib64 "$image"
cp -a /etc/{passwd,group,alternatives,libibverbs.d,openmpi,ld.so.cache,hosts} "$image/etc"
mount --bind /usr "$image/usr"
export APPTAINER_BIND=/usr
# shellcheck disable=SC2016 # The container's shell expands it.
printf '%s\n' '#!/bin/sh' 'echo "$UCX_NET_DEVICES $NCCL_IB_HCA" $(ibv_devinfo -l | grep -c mlx5)' >"$image/app"
chmod +x "$image/app"
cp "$image/app" /root

# given NAME...: Podman's options for those cards.
given() {
	local name
	for name; do echo "--device=/dev/infiniband/$(ls "/sys/class/infiniband/$name/device/infiniband_verbs")"; done
}

# expect_app DEVICES-IN-SIGHT UCX-PORTS NCCL-PORTS COMMAND...
expect_app() {
	run env --chdir=/root "${@:4}"
	((status == 0)) || fail "$err"
	expect_equal "$out" "$2 =$3 $1"
}

boot_gpu_server
all=mlx5_ib0:1,mlx5_ib1:1,mlx5_ib2:1,mlx5_ib3:1

it 'Podman takes the variables from the env file'
expect_app 4 "$all" "$all" podman run --device /dev/infiniband --ulimit memlock=-1 --env-file /run/rdmaname/env --rootfs "$image" ./app

it 'inside the image, exec goes by the cards that Podman was given: one, two of four, and all'
for cards in mlx5_ib2 'mlx5_ib1 mlx5_ib3' "$(echo mlx5_ib{0..3})"; do
	read -ra cards <<<"$cards"
	mapfile -t devices < <(given "${cards[@]}")
	ports=$(printf '%s:1\n' "${cards[@]}" | paste -s -d ,)
	expect_app "${#cards[@]}" "$ports" "$ports" podman run "${devices[@]}" --device /dev/infiniband/rdma_cm --ulimit memlock=-1 \
		--rootfs "$image" rdmaname exec -- ./app
done

it 'outside Apptainer, exec gives it one card, two of four, and all'
expect_app 4 mlx5_ib2:1 "$all" env LOCAL_RANK=2 rdmaname exec --rank -- apptainer exec "$image" ./app
expect_app 4 mlx5_ib1:1,mlx5_ib3:1 mlx5_ib1:1,mlx5_ib3:1 rdmaname exec 'mlx5_ib[13]' -- apptainer exec "$image" ./app
expect_app 4 "$all" "$all" rdmaname exec -- apptainer exec "$image" ./app

it "inside Apptainer, exec runs with the host's state or without"
expect_app 4 "$all" "$all" apptainer exec "$image" rdmaname exec -- ./app
expect_app 4 "$all" "$all" apptainer exec --bind /run/rdmaname "$image" rdmaname exec -- ./app

it 'an Open MPI job in a container moves its data on the soft-RoCE device that exec chose, and none on the other'
new_disk 'rail{n} kind=software fabric'
add_soft_roce_rails
expect rdmaname wait
run env --chdir=/root UCX_TLS=rc,self UCX_IB_GID_INDEX=0 timeout 300 rdmaname exec --for openmpi rail1 -- apptainer exec "$image" \
	mpirun -n 2 --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any --mca btl self --mca osc ^ucx \
	NPopenmpi -l 4096 -u 4096 -n 20 -p 0 -o /dev/null
expect_status 0
expect test "$(sent_packets rail1)" -ge 100
expect_equal "$(sent_packets rail0)" 0
remove_soft_roce_rails
