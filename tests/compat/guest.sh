# shellcheck shell=bash disable=SC2154
# All that a script can have been written against. The host is that of the host.sh beside a release's samples.

# members VERB ARGUMENT...: the path of each member of its JSON.
members() {
	{ rdmaname "$@" --json 2>/dev/null || true; } | jq -r --arg verb "$1" \
		'paths | map(if type == "number" then "[]" else "." + . end) | "json \($verb) " + join("")'
}

flags_of_verbs() {
	local verb
	for verb in $(rdmaname --help | sed -n 's/^  \([a-z]\+\) .*/\1/p'); do
		rdmaname "$verb" --help | grep '^  ' | cut -c 1-21 | grep -oE -- '--?[a-z]+' | sed "s/^/flag $verb /"
	done
	"$helper" --help | grep -oE -- '^  --?[a-z]+|NAME_[A-Z]+' | sed 's/^ */flag rdmaname-udev /'
}

# So that each list in the JSON has an item.
members_of_verbs() {
	local verb
	for verb in list verify history wait env init selftest; do members "$verb"; done
	members plan --verbose
	UCX_NET_DEVICES=absent:1 members doctor
	members check <(echo 'a kind=vf')
	members import samples/udev/10-guards-and-run.rules
	rdmaname list --json >/run/lab-listing
	members compare <(for node in a b c; do
		sed "s/\"node\"/\"$node\"/; s/rail1/rail${node//[ab]/1}/" /run/lab-listing
	done)
	members apply
	members accept
}

# One line for each thing, sorted.
interface() {
	{
		flags_of_verbs
		members_of_verbs
		sed -E '/^#/d; s/="([^"\\]|\\.)*"//g; s/ [^ ]*$//; s/^/metric /' /var/lib/prometheus/node-exporter/rdmaname.prom |
			awk -F '[{,}]' '{ print $1; for (i = 2; i < NF; i++) print $1, $i }'
		udevadm info --query=property /sys/class/infiniband/rail1 | grep -o '^RDMANAME[A-Z_]*' | sed 's/^/property /'
		sed 's/=.*//; s/^/variable /' /run/rdmaname/env
		dpkg-query --listfiles rdmaname | grep -E '\.(service|rules|yml|json|conf)$|-check$|/rdmaname-udev$' | sed 's/^/file /'
	} | LC_ALL=C sort -u
}

# expect_interface_has FILE
expect_interface_has() {
	interface >/run/lab-interface
	expect_equal "$(LC_ALL=C comm -23 "$1" /run/lab-interface)" ''
}
