# shellcheck shell=bash disable=SC2154,SC2034 source-path=SCRIPTDIR/..
# Installing, upgrading, removing and purging the .deb.
# boot:
# installed: no
# quick: no

package=package.deb upgrade=/tmp/upgrade.deb service_after_install=active
install=(dpkg -i) remove=(dpkg --remove)

build_upgrade() {
	build_later_deb "$upgrade" 's/^mlx5_ib/hca/'
}

source harness/package.sh

it 'each link in the installed pages leads to an installed page'
mapfile -t pages < <(grep -ohP '\]\(\K[^)#]+' /usr/share/doc/rdmaname/*.md | sort -u)
expect test "${#pages[@]}" -gt 0
for page in "${pages[@]}"; do
	expect test -f "/usr/share/doc/rdmaname/$page"
done

it 'purging renames nothing and leaves nothing behind'
expect_renames 0 run dpkg --purge rdmaname
expect_status 0
expect_equal "$(leftovers /etc /run /var /usr/{bin,lib/udev,lib/systemd,share/doc,share/man/man8})" ''
expect test ! -e /usr/lib/rdmaname
expect_equal "$(systemctl list-units --all --no-legend --state=active,failed 'rdmaname*')" ''

it "after the purge, rdma-core's rule is in charge again"
send_event add mlx5_ib0
expect_names "${sriov_stock_names[@]}" ibP257p0s0
