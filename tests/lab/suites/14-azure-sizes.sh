# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# A first boot of each of Azure's sizes, whole and with a card absent.
# boot: --machine azure-ndv4 --append systemd.mask=rdmaname.service
# driver: mlx5 simhca
# quick: no

source harness/gpus.sh

for size in 0 1 4 8; do
	it "a size with $size InfiniBand cards passes after the quiet period"
	fresh_host
	# shellcheck disable=SC2046 # One word a card.
	ndv4_cards a $(seq "$size") | plug
	expect rdmaname wait --timeout 7
	expect_summary 0 '^ok: ' --strict
	verdict='^ok: '
	((size > 0)) || verdict='^warning: no port was checked'
	expect_summary 0 "$verdict" --fabric
done

for size in 4 8; do
	it "a size with $size fails with any one card absent, and names it"
	for absent in $(seq "$size"); do
		fresh_host
		# shellcheck disable=SC2046
		ndv4_cards $(seq "$size" | grep -vx "$absent") | plug
		settle
		expect_summary 1 "^error: mlx5_ib$((absent - 1)) \(010$absent:00:00.0\) is missing;"
	done
done

it 'list has a row for the missing card, and doctor, env and init speak of it'
expect_match "$(rdmaname list)" $'\nmlx5_ib7 +0108:00:00.0 [- ]+ missing '
run rdmaname doctor
expect_match "$status $out" '^1 .*mlx5_ib7 \(0108:00:00.0\) is missing'
run rdmaname env --strict
expect_match "$status $err" '^1 .*mlx5_ib7 \(0108:00:00.0\) is missing'
run rdmaname init
expect_match "$out" '# Warning: mlx5_ib7 \(0108:00:00.0\) is missing'
