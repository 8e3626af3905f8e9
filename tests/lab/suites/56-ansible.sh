# shellcheck shell=bash disable=SC2154 source-path=SCRIPTDIR/..
# The example playbook, run by real ansible-playbook on the guest itself.
# boot:
# system: debian13

source harness/service.sh

play() {
	run env LC_ALL=C.UTF-8 HOME=/root ANSIBLE_PIPELINING=1 ansible-playbook --inventory node, --connection local \
		--extra-vars ansible_python_interpreter=/usr/bin/python3 /tmp/ansible/rdmaname.yml
}

cp -r /usr/share/doc/rdmaname/examples/ansible /tmp/
new_disk
cards 98 18 | start_up

it 'the first run gives the names'
play
expect_status 0
expect_match "$out" ' changed=2 .* failed=0 '
expect_names mlx5_ib0 mlx5_ib1

it 'the second run changes nothing'
expect_renames 0 play
expect_status 0
expect_match "$out" ' changed=0 .* failed=0 '

it 'a mistyped address fails the play, and neither a name nor the installed file changes'
sed -i 's/0000:98:/0000:89:/' /tmp/ansible/50-site.rules
expect_renames 0 play
expect_status 2
expect_match "$out" '0000:89:00.0'
expect grep -q 0000:98: /etc/rdmaname/rules.d/50-site.rules
expect_verdict 0
