# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# The health check under a real Slurm, compare behind srun and pdsh, and the checks for NHC and Kubernetes.
# boot:
# quick: no
# system: debian12
# kernel: 6.12
source harness/service.sh
source harness/slurm.sh

# As slurmd runs it, which otherwise would take half a minute each time.
health_check() {
	env -i SLURMD_NODENAME=compute7 "$checks/slurm-health-check"
}

nhc_command() {
	sed -n 's/^ \* || check_cmd_status -t 10 -r 0 //p' /usr/share/rdmaname/nhc.conf | bash
}

it 'slurmd drains a node that lacks a card, with our reason'
new_disk 'mlx5_ib{n} link=infiniband'
cards 10 20 | start_up
unplug 0000:20:00.0
start_slurm 3600 CPUs=1
eventually node_is 'drained rdmaname: mlx5_ib1 (0000:20:00.0) is missing; 1 device, 1 named by rules; missing (mlx5_ib1)'

it "NHC's line and node-problem-detector's plugin fail too"
run nhc_command
expect_status 1
run "$(jq -r '.rules[0].path' /usr/share/rdmaname/npd-rdmaname.json)"
expect_status 1
expect_equal "$out" 'error: mlx5_ib1 (0000:20:00.0) is missing; 1 device, 1 named by rules; missing (mlx5_ib1)'

it "an admin's reason is not overwritten, and an admin's drain is not lifted"
scontrol update NodeName=compute7 State=DRAIN Reason='bad DIMM, see rdmaname: too'
health_check
expect_equal "$(node_state)" 'drained bad DIMM, see rdmaname: too'
rdmaname list --json >/run/lab-slurm/lacking.json
hot_plug 20
health_check
expect_equal "$(node_state)" 'drained bad DIMM, see rdmaname: too'

it 'our own drain is lifted, although a warning stands'
scontrol update NodeName=compute7 State=DRAIN Reason='rdmaname: error: earlier'
save_rules 'rail{n} link=infiniband'
expect_verdict 0 'warning pending'
health_check
expect_equal "$(node_state)" 'idle none'

it 'a typo that is only saved fails verify, and none of the hooks'
save_rules 'rail{n} lnik=infiniband'
expect_verdict 1 'error rules'
health_check
expect_equal "$(node_state)" 'idle none'
expect nhc_command >/dev/null
expect "$checks/npd-check" >/dev/null
save_rules 'rail{n} link=infiniband'

it 'a warning passes NHC, and the plugin in a container; a plugin that cannot ask says unknown'
run nhc_command
expect_status 0
expect_match "$out" pending
run unshare --mount --net "$checks/npd-check" nsenter --target=1 --mount --net
expect_status 0
run "$checks/npd-check" nsenter --target=999999 --mount
expect_status 2

it 'compare reads what srun and pdsh collect'
run rdmaname compare <(srun --label --overcommit --ntasks=2 rdmaname list --json 2>&1)
expect_match "$out" '^warning: 1 node in 1 group; none differs'$'\n'
run rdmaname compare <(pdsh -R exec -w 'n[1-5]' sh -c \
	'case %h in n2) cat /run/lab-slurm/lacking.json ;; n4) exit 7 ;; *) rdmaname list --json ;; esac' 2>&1)
expect_status 1
expect_match "$out" 'alike: n\[1,3,5\].*n2: mlx5_ib1 is missing.*n4: it printed .*exit code 7'

stop_slurm

it 'a link that is down at the boot drains the node and fails the hooks, and a minute later lifts the drain'
# slurmd gets it by -f, and does not tell the hook.
export SLURM_CONF=/run/lab-slurm/other.conf
new_disk 'mlx5_ib{n} link=infiniband'
{ cards 10 && link=ib-down cards 20; } | start_up
start_slurm 10 CPUs=1
eventually node_is 'drained rdmaname: mlx5_ib1:1 (0000:20:00.0) has no link; 2 devices, 2 named by rules; port-down (mlx5_ib1)'
run nhc_command
expect_status 1
run "$checks/npd-check"
expect_status 1
sleep 60
tune 0000:20:00.0 link=up
eventually node_is 'idle none'
stop_slurm
unset SLURM_CONF
