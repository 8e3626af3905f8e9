# shellcheck shell=bash source-path=SCRIPTDIR/..
# The job of a test VM: run the suites given as arguments, each in a shell of its own.
source harness/assert.sh
source harness/host.sh
source harness/azure.sh
source harness/tracing.sh

set -u
watch_uevents
for suite; do
	(
		set -Eo pipefail
		trap 'fail "status $? from: $BASH_COMMAND"' ERR
		# shellcheck source=/dev/null
		source "suites/$suite"
		end_suite
	) </dev/null
done
exit 0
