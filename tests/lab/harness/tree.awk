# Turns a PCI tree of tests/samples/trees into a machine file. As at a real boot, all functions are on the bus before
# the first RDMA device comes, and those come out of order. With -v gpus_after=S the GPUs and DMA functions come
# that many seconds later, and with -v dma_after=S only the DMA functions.
# Bus 0000:00 is QEMU's own, so in a tree that uses it each PCI domain is moved up by one.

function hex(text,    i, value) {
	for (i = 1; i <= length(text); i++)
		value = 16 * value + index("0123456789abcdef", substr(text, i, 1)) - 1
	return value
}

function moved(address) {
	return sprintf("%04x%s", hex(substr(address, 1, 4)) + shift, substr(address, 5))
}

function fact(line, word) {
	return match(line, " " word "=[^ ]*") ? substr(line, RSTART + length(word) + 2, RLENGTH - length(word) - 2) : ""
}

function address_of(line,    field, path, depth) {
	split(line, field)
	depth = split(field[1], path, "/")
	return moved(path[depth])
}

function function_lines(line,    field, path, depth, i, text) {
	split(line, field)
	depth = split(field[1], path, "/")
	text = moved(path[1]) " numa " field[4] "\n"
	for (i = 1; i < depth; i++)
		text = text moved(path[i]) " bridge " substr(path[i + 1], 6, 2) "\n"
	return text moved(path[depth]) " " field[3] " class=" field[2] " v3=" fact(line, "v3") "\n"
}

function device_line(line, address,    field, board, name, parent) {
	split(line, field)
	board = fact(line, "board") ? fact(line, "board") : field[3] ~ /^15b3/ ? "MT_0000000838" : "-"
	name = field[3] ~ /^15b3/ ? "mlx5" : field[3] ~ /^1d0f/ ? "efa" : "ionic"
	parent = fact(line, "vf-of") ? " " moved(fact(line, "vf-of")) : ""
	return sprintf("%s %s %s%s %s a088c203%08x %s_%%d%s\n", address, field[3], fact(line, "link"),
		fact(line, "up") == "none" ? "-down" : "", board,
		65536 * (hex(substr(address, 1, 4)) - shift) % 2147483648 + 256 * hex(substr(address, 6, 2)) + substr(address, 12), name, parent)
}

# With no GIDs, the card's four functions come with a device each, and then share an e-switch.
function device_lines(line,    address, card, i, text) {
	address = address_of(line)
	if (fact(line, "gids") != "none")
		return device_line(line, address) (fact(line, "sub") ? address " set smi=" fact(line, "sub") "\n" : "")
	card = substr(address, 1, 11)
	for (i = 0; i < 4; i++)
		text = text card i " set switchdev=" fact(line, "ports") / 4 "\n" device_line(line, card i)
	return text address " set multiport=1\n"
}

/^#smbios / { print }
/^[ \t]*(#|$)/ { next }
/^0000:00:/ { shift = 1 }
{ lines[++count] = $0 }

END {
	for (n = 1; n <= count; n++)
		if ((gpus_after && lines[n] ~ / (10de|1002):/) || (gpus_after + dma_after && lines[n] ~ / 15b3:2100 /))
			late = late function_lines(lines[n])
		else
			printf "%s", function_lines(lines[n])
	for (n = count; n >= 1; n--)
		if (lines[n] ~ / link=/ && !fact(lines[n], "vf-of"))
			printf "%s", device_lines(lines[n])
	for (n = 1; n <= count; n++)
		if (fact(lines[n], "vf-of"))
			printf "%s", device_lines(lines[n])
	if (late)
		printf "sleep %s\n%s", gpus_after + dma_after, late
}
