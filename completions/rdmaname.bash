# Completion for rdmaname(8). Device names are only ever compared and quoted: "compgen -W" would expand them.

_rdmaname_options() {
	case $1 in
	list) options=(--tree --json) ;;
	status) options=(--fabric --json --strict) ;;
	history) options=(--boots --json --strict) ;;
	init) options=(--machine --keep-names --json --strict) ;;
	plan) options=(--machine --rules --renumber --verbose --json --strict) ;;
	apply) options=(--renumber --force --json --strict) ;;
	verify) options=(--fabric --in-force --json --strict) ;;
	accept) options=(--force --json --strict) ;;
	import | selftest | compare) options=(--json --strict) ;;
	wait) options=(--timeout --json) ;;
	env) options=(--for --gpu --rank --format --json --strict) ;;
	exec) options=(--for --gpu --rank) ;;
	check | doctor) options=(--root --json --strict) ;;
	'') options=(--json --version) ;;
	esac
	options+=(--help)
}

# _rdmaname_offer HEAD WORD...: offers HEAD and each WORD, where that starts with what is typed.
_rdmaname_offer() {
	local word quoted
	for word in "${@:2}"; do
		printf -v quoted %q "$word"
		[[ $1$quoted != "$typed"* ]] || COMPREPLY+=("$1$quoted")
	done
}

# The last item of a comma list.
_rdmaname_offer_item() {
	_rdmaname_offer "${typed%"${typed##*,}"}" "$@"
}

_rdmaname_offer_devices() {
	local path names=()
	for path in /sys/class/infiniband/*; do
		[[ ! -e $path ]] || names+=("${path##*/}")
	done
	_rdmaname_offer_item "${names[@]}"
}

_rdmaname() {
	local verbs=(list status plan apply init import check verify wait history doctor selftest compare exec env accept reset watch)
	local typed=$2 previous=$3 verb='' word options=()
	COMPREPLY=()

	# Readline makes three words of --for=ucx.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ -n $verb || $word == -* ]] || verb=$word
	done

	if [[ $verb == exec && " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
		[[ $previous != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$typed")
		compopt -o default
		return
	fi

	case $previous in
	--for) _rdmaname_offer_item ucx nccl openmpi libfabric mvapich2 nvshmem efa vllm ;;
	--format) _rdmaname_offer_item shell names sglang ;;
	--machine | --rules) compopt -o default ;;
	--root) compopt -o dirnames ;;
	--timeout | --gpu | --boots | :) ;;
	*)
		if [[ $typed == -* ]]; then
			_rdmaname_options "$verb"
			_rdmaname_offer '' "${options[@]}"
			return
		fi
		case $verb in
		'' | help) _rdmaname_offer '' "${verbs[@]}" ;;
		verify | history | env | exec | selftest | accept) [[ ${COMP_WORDS[COMP_CWORD]} == : ]] || _rdmaname_offer_devices ;;
		check | import | compare) compopt -o default ;;
		esac
		;;
	esac
}

complete -F _rdmaname rdmaname
