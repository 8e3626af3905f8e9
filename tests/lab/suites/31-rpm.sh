# shellcheck shell=bash disable=SC2154,SC2034 source-path=SCRIPTDIR/..
# Installing, upgrading and erasing the RPM, with Debian's rpm.
# boot:
# installed: no
# needs: rpm
# system: debian13

package=$(echo rpm/*.rpm) upgrade=/tmp/upgrade.rpm service_after_install=inactive
# rpm's database knows nothing of what dpkg has installed.
install=(rpm --upgrade --nodeps) remove=(rpm --erase)

# From the same spec, with the installed files in place of a build.
build_upgrade() {
	mkdir /tmp/files
	rpm2cpio "$package" | cpio --quiet --extract --make-directories --directory /tmp/files
	rm -rf /tmp/files/usr/{share/licenses,lib/.build-id}
	sed -i 's/^mlx5_ib/hca/' /tmp/files/usr/lib/rdmaname/rules.d/90-mlx5.rules
	cp -r rpm /tmp/source
	(cd /tmp/source && rpmbuild -bb --quiet --nodeps --noprep --build-in-place --without tests \
		--load packaging/rpm/macros-on-debian --define 'dist .1' --define 'cmake :' --define 'cmake_build :' \
		--define 'cmake_install cp -a /tmp/files/. %{buildroot}' --define '_binary_payload w0.ufdio' \
		--define '__os_install_post :' --define 'debug_package %{nil}' \
		--define '_rpmdir /tmp' --define '_rpmfilename upgrade.rpm' packaging/rpm/rdmaname.spec)
}

source harness/package.sh

it 'erasing it leaves only the rules, the record and the state of this boot'
expect_harmless "${remove[@]}" rdmaname
expect_equal "$(leftovers /etc /run/udev /var/lib /usr/{bin,lib/udev,lib/systemd,libexec,share})" $'/etc/rdmaname\n/var/lib/rdmaname'
expect test ! -e /usr/lib/rdmaname
expect_equal "$(systemctl list-units --all --no-legend --state=active,failed 'rdmaname*')" ''

it "after that, rdma-core's rule is in charge again"
send_event add mlx5_ib0
expect_names "${sriov_stock_names[@]}" ibP257p0s0
