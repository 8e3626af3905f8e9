# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# The transcripts in the README and the manual show what the commands really print.
# boot: --sockets 2
# driver: mlx5 simhca
# system: debian12
# kernel: 6.12
# quick: no

source harness/service.sh
source harness/gpus.sh
source harness/manual.sh

page=docs/rdmaname.8.md
stock_rule=/etc/udev/rules.d/60-rdma-persistent-naming.rules

# With the kernel's own names, which are not in address order.
boot_without_rules() {
	new_disk
	tree azure-gb300 | start_up
}

ln -s /dev/null "$stock_rule"
udevadm control --reload
ulimit -l unlimited

it "the README's VM, with the rules held back as after an install"
new_disk
ln -s /dev/null /etc/rdmaname/rules.d/90-mlx5.rules
grep -v '^#' machines/azure-hbv2 | start_up
rm /etc/rdmaname/rules.d/90-mlx5.rules
example README.md 'rdmaname plan'

it "the README's status after two reboots"
new_disk
for order in cat tac cat; do
	shut_down
	grep -v '^#' machines/azure-hbv2 | $order | start_up
	rdmaname wait
done
example README.md 'rdmaname status'

it "the README's rule for another adapter"
new_disk
sed '/^#/d; s/MT_0000000223/MT_0000000970/' machines/azure-hbv2 | start_up
follow README.md 'sudo rdmaname apply'
expect_names mlx5_ib0 mlx5_an0

it 'the verbs that give names'
boot_without_rules
echo 'SUBSYSTEM=="infiniband", KERNELS=="0000:19:00.0", PROGRAM="rdma_rename %k NAME_FIXED mlx5_store"' >70-rdma.rules
example "$page" "rdmaname init | grep '^[^#]'"
example "$page" 'rdmaname import 70-rdma.rules'
example "$page" 'rdmaname check typo.rules'
example "$page" 'rdmaname plan --rules 50-site.rules'
example "$page" 'sudo rdmaname apply | tail -n 1'

it 'the verbs that look at a healthy node, and run jobs on it'
example "$page" 'rdmaname wait && echo ready'
example "$page" 'rdmaname list'
example "$page" 'rdmaname status'
example "$page" 'rdmaname verify --fabric'
example "$page" 'rdmaname history --strict | tail -n 1'
example "$page" 'UCX_NET_DEVICES=mlx5_0:1 rdmaname doctor'
example "$page" 'SLURM_LOCALID=2 rdmaname exec --rank -- printenv UCX_NET_DEVICES'
example "$page" 'rdmaname env'
eventually status_matches '^ok: .* 4 named'
example "$page" 'systemctl show --property=StatusText rdmaname'

it 'the verbs for a node that has lost a card'
mkdir listings
rdmaname list --json >listing.json
for node in node{01..15}; do sed "s/\"host\": \"node\"/\"host\": \"$node\"/" listing.json >"listings/$node.json"; done
unplug "$(names | awk '$2 == "mlx5_ib3" { print $1 }')"
settle
rdmaname list --json | sed 's/"host": "node"/"host": "node16"/' >listings/node16.json
example "$page" 'rdmaname compare listings/'
run rdmaname wait
example "$page" 'sudo rdmaname accept --force | head -n 1'
example "$page" 'sudo rdmaname reset'

it 'selftest on soft-RoCE'
new_disk
add_soft_roce
example "$page" 'rdmaname selftest rxe0'
rdma link delete rxe0

it 'every transcript has been run, and every verb has an example'
# The suite vm-life runs those of its guide.
mapfile -t pages < <(printf '%s\n' README.md docs/*.md | grep -v vm-life)
expect_all_examples_run "${pages[@]}"
for verb in $(rdmaname --help | sed -n 's/^  \([a-z]\+\)  .*/\1/p'); do
	expect_match "$(sed -n "/^### $verb\b/,/^###/p" "$page")" '```console'
done

rm "$stock_rule"
udevadm control --reload
