# shellcheck shell=bash disable=SC2154
# GPU servers, from the trees in tests/samples/trees.

gpu_line='mlx5_ib{gpu} driver=mlx5_core link=infiniband fabric'

# tree NAME [REGEX]: its machine file, without the functions whose lines match.
tree() {
	grep -vE "${2:-^$}" "samples/trees/$1.txt" | awk -f harness/tree.awk
}

# expect_wanted_gpus NAME STEM: in address order, each RDMA function has the name of its want-gpu, or none of that stem.
expect_wanted_gpus() {
	expect_equal "$(names | awk -v stem="$2" '{ print index($2, stem) == 1 ? substr($2, length(stem) + 1) : "none" }')" \
		"$(sed -n 's/^[^#].*want-gpu=//p' "samples/trees/$1.txt")"
}

# boot_gpu_server: a first boot of four GPUs and their adapters on two NUMA nodes, flat as under Hyper-V.
boot_gpu_server() {
	new_disk "$gpu_line"
	tree azure-gb300 | start_up
}

# expect_summary STATUS REGEX [OPTION...]: of verify's first line.
expect_summary() {
	run rdmaname verify "${@:3}"
	expect_status "$1"
	expect_match "${out%%$'\n'*}" "$2"
}
