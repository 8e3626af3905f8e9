# shellcheck shell=bash disable=SC2034 source-path=SCRIPTDIR/../..
# This release has stored the files of the same host as 0.3.0.
source compat/0.3.0/host.sh

findings_after_upgrade=('warning names-none' 'warning waived')
