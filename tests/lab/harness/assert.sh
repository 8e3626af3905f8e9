# shellcheck shell=bash
# Cases and assertions. A case runs from one "it" to the next. It fails if an assertion or any command in it
# fails, and if it asserts nothing. Both are noted in files, since pipelines run in subshells.

notes=/run/lab-notes
mkdir -p "$notes"
title=

end_case() {
	local topic=${suite:?}
	topic=${topic#*-} topic=${topic#../} topic=${topic%.sh}
	[[ -z $title || -s $notes/asserted ]] || echo 'the case asserts nothing' >>"$notes/failures"
	if [[ -s $notes/failures ]]; then
		echo "FAIL  $topic: ${title:-set-up}"
		uniq "$notes/failures" | sed 's/^/        /'
	elif [[ -n $title ]]; then
		echo "ok    $topic: $title ($((SECONDS - began)) s)"
	fi
	: >"$notes/failures" 2>"$notes/asserted"
	began=$SECONDS
}

it() {
	end_case
	title=$1
}

# with_ucx TITLE: begins a case in which UCX uses RDMA devices. Debian testing builds UCX without verbs, so there it
# reports the case as skipped and returns 1.
with_ucx() {
	if [[ $(</etc/debian_version) == */sid ]] && ! compgen -G '/usr/lib/*/ucx/libuct_ib.so*' >/dev/null; then
		it ''
		echo "skip  $1: Debian testing builds UCX without verbs"
		return 1
	fi
	it "$1"
}

end_suite() {
	it ''
	echo "@end $suite"
}

# Ends this boot of a suite that reboots, with no shutdown.
cut_power() {
	end_suite
	powercut
}

fail() {
	local frame
	for frame in "${!BASH_SOURCE[@]}"; do
		[[ ${BASH_SOURCE[frame]} != suites/* ]] || break
	done
	echo "${BASH_SOURCE[frame]}:${BASH_LINENO[frame - 1]}: $*" >>"$notes/failures"
}

asserted() {
	echo >>"$notes/asserted"
}

# run COMMAND...: sets status, out and err.
run() {
	status=0
	"$@" >"$notes/out" 2>"$notes/err" || status=$?
	out=$(<"$notes/out") err=$(<"$notes/err")
}

expect() {
	asserted
	"$@" || fail "does not hold: $*"
}

# eventually COMMAND...: expect it to succeed within half a minute.
eventually() {
	local deadline=$((SECONDS + ${patience:-30}))
	until "$@" 2>/dev/null; do
		((SECONDS <= deadline)) || { expect "$@"; return; }
		sleep 0.2
	done
	asserted
}

# expect_equal FOUND WANTED
expect_equal() {
	asserted
	[[ $1 == "$2" ]] || fail $'wanted\n'"$2"$'\nfound\n'"$1"
}

# expect_match TEXT REGEX
expect_match() {
	asserted
	[[ $1 =~ $2 ]] || fail "nothing matches /$2/ in"$'\n'"$1"
}

expect_status() {
	asserted
	((status == $1)) || fail "wanted status $1, found $status"$'\n'"$out"$'\n'"$err"
}

# expect_message TEXT REGEX: the text is one message that matches, with at most a hint after it.
expect_message() {
	local lines
	mapfile -t lines <<<"$1"
	expect_match "${lines[0]}" "$2"
	((${#lines[@]} <= 2)) || fail $'more than one message:\n'"$1"
}
