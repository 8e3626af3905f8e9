# Turns a PCI tree of tests/samples/trees into a machine file. As at a real boot, all functions are on the bus before
# the first RDMA device comes, and those come out of order. With -v gpus_after=S the GPUs come that many seconds later.
# Bus 0000:00 is QEMU's own, so in a tree that uses it each PCI domain is moved up by one.

function hex(text,    i, value) {
	for (i = 1; i <= length(text); i++)
		value = 16 * value + index("0123456789abcdef", substr(text, i, 1)) - 1
	return value
}

function moved(address) {
	return sprintf("%04x%s", hex(substr(address, 1, 4)) + shift, substr(address, 5))
}

function function_lines(line,    field, path, depth, i, text) {
	split(line, field)
	depth = split(field[1], path, "/")
	text = moved(path[1]) " numa " field[4] "\n"
	for (i = 1; i < depth; i++)
		text = text moved(path[i]) " bridge " substr(path[i + 1], 6, 2) "\n"
	return text moved(path[depth]) " " field[3] " class=" field[2] "\n"
}

function device_line(line,    field, path, depth, board, name) {
	split(line, field)
	depth = split(field[1], path, "/")
	board = field[3] ~ /^15b3/ ? "MT_0000000838" : "-"
	name = field[3] ~ /^15b3/ ? "mlx5" : field[3] ~ /^1d0f/ ? "efa" : "ionic"
	return sprintf("%s %s %s %s a088c203%08x %s_%%d\n", moved(path[depth]), field[3], substr(field[5], 6), board,
		65536 * hex(substr(path[depth], 1, 4)) % 2147483648 + 256 * hex(substr(path[depth], 6, 2)) + substr(path[depth], 12), name)
}

/^#smbios / { print }
/^[ \t]*(#|$)/ { next }
/^0000:00:/ { shift = 1 }
{ lines[++count] = $0 }

END {
	for (n = 1; n <= count; n++)
		if (gpus_after && lines[n] ~ / (10de|1002):/)
			late = late function_lines(lines[n])
		else
			printf "%s", function_lines(lines[n])
	for (n = count; n >= 1; n--)
		if (lines[n] ~ / link=/)
			printf "%s", device_line(lines[n])
	if (gpus_after)
		printf "sleep %s\n%s", gpus_after, late
}
