# shellcheck shell=bash
# A real Slurm of one node, compute7.

checks=/usr/libexec/rdmaname

# start_slurm SECONDS-BETWEEN-CHECKS [NODE-SETTING]...
start_slurm() {
	# Slurm resolves not even 127.0.0.1 on a host that has no other address.
	add_dummy_interface
	mkdir -p /run/lab-slurm
	cat >"${SLURM_CONF:-/etc/slurm/slurm.conf}" <<-CONF
		${slurm_settings:-}
		ClusterName=lab
		SlurmctldHost=node(127.0.0.1)
		SlurmUser=root
		StateSaveLocation=/run/lab-slurm
		SlurmdSpoolDir=/run/lab-slurm
		ProctrackType=proctrack/pgid
		TaskPlugin=task/affinity
		MessageTimeout=30
		HealthCheckProgram=$checks/slurm-health-check
		HealthCheckInterval=$1
		NodeName=compute7 NodeHostname=node NodeAddr=127.0.0.1 ${*:2}
		PartitionName=all Nodes=compute7 Default=YES OverSubscribe=YES
	CONF
	systemctl start munge
	slurmctld -D &>/run/lab-slurm/slurmctld.log &
	daemons=($!)
	eventually sinfo >/dev/null
	env -u SLURM_CONF slurmd -D -N compute7 ${SLURM_CONF:+-f "$SLURM_CONF"} &>/run/lab-slurm/slurmd.log &
	daemons+=($!)
}

# A star says that slurmd has yet to answer since the last change.
node_state() {
	sinfo --noheader --format='%T %E' | tr -d '*'
}

node_is() {
	[[ $(node_state) == "$1" ]]
}

stop_slurm() {
	kill "${daemons[@]}"
	wait "${daemons[@]}" || true
	systemctl stop munge
	rm -rf /run/lab-slurm /etc/slurm/slurm.conf
}
