# shellcheck shell=bash
# Stopping the product between two netlink requests, with strace's fault injection.

trace=/run/lab-trace
# shellcheck disable=SC2034
traced=(/usr/bin/strace -o "$trace" -e trace=sendmsg)

# Which of the sendmsg calls in the last trace were renames (RDMA_NLDEV_CMD_SET), counted from 1.
rename_calls() {
	grep '^sendmsg' "$trace" | grep -n 'nlmsg_type=0x1402' | cut -d : -f 1
}

# stop_after CALL COMMAND...: start a traced command, and return once it has stopped after that sendmsg call.
# COMMAND gets strace's arguments after its own.
stop_after() {
	: >"$trace"
	(
		# Its status is for the case to judge.
		trap - ERR
		"${@:2}" "${traced[@]}" -e "inject=sendmsg:signal=STOP:when=$1"
	) >/run/lab-stopped.out 2>/run/lab-stopped.err &
	stopped_job=$!
	eventually grep -q 'stopped by SIGSTOP' "$trace"
}

# Lets the stopped command finish, and sets status, out and err as "run" does.
# shellcheck disable=SC2034
continue_stopped() {
	kill -CONT "$(pgrep --parent "$(pgrep --newest --exact strace)")"
	status=0
	wait "$stopped_job" || status=$?
	out=$(</run/lab-stopped.out) err=$(</run/lab-stopped.err)
}

# apply_under WRAPPER...
apply_under() {
	"$@" rdmaname apply
}
