# shellcheck shell=bash
# Running what the manual prints, so that it stays true.

# On the disk, since a guide may take several boots.
examples_run=/var/tmp/examples-run

# fenced PAGE LANGUAGE TEXT: the first block of that language that contains the text.
fenced() {
	awk -v "fence=\`\`\`$2" -v "text=$3" '
		$0 == fence { inside = 1; block = ""; next }
		inside && $0 == "```" { inside = 0; if (index(block, text)) { printf "%s", block; found = 1; exit } }
		inside { block = block $0 "\n" }
		END { exit !found }' "$1"
}

# The guest has no sudo, and its jobs run as root.
sudo() {
	"$@"
}

# follow PAGE TEXT: runs the block of shell commands that contains the text. Each must succeed.
follow() {
	local commands
	commands=$(fenced "$1" sh "$2")
	run bash -ec "$(declare -f sudo)"$'\n'"$commands"
	expect_status 0
}

# Dates, durations and boot ids are never twice the same.
without_times() {
	sed -E 's/[0-9]{4}-[0-9-]{5}[ T][0-9:]{5,8}/TIME/; s/[0-9.]+ (m?s)\b/N \1/g; s/\b[0-9a-f]{32}\b/BOOT/; s/ +$//'
}

# example PAGE COMMAND: runs the transcript that has this command, and expects the output that it shows.
example() {
	local shown line found
	shown=$(fenced "$1" console "\$ $2\\n")
	found=$(while read -r line; do
		[[ $line == '$ '* ]] || continue
		echo "$line"
		bash -c "$(declare -f sudo)"$'\n'"${line#'$ '}" 2>&1 </dev/null || true
		settle
	done <<<"$shown")
	expect_equal "$(without_times <<<"$found")" "$(without_times <<<"$shown")"
	echo "$1 ${shown%%$'\n'*}" >>"$examples_run"
}

# expect_all_examples_run PAGE...
expect_all_examples_run() {
	expect_equal "$(sort "$examples_run")" \
		"$(awk 'fence { print FILENAME, $0 } { fence = $0 == "```console" }' "$@" | sort)"
}
