# shellcheck shell=bash disable=SC2154 # packaging/build sets the variables.

build() {
	local spec=$root/packaging/rpm/rdmaname.spec options=(--define "_topdir $work/rpm")
	local lint_options=(--file "$root/packaging/rpm/rdmaname.rpmlintrc")
	[[ $RDMANAME_WERROR == OFF ]] || options+=(--with werror)
	! $quick || options+=(--without tests)
	[[ $unity == OFF ]] || options+=(--define 'cmake_options -DCMAKE_UNITY_BUILD=ON')
	grep -qx "Version: *$version" "$spec" || die "$spec is not of version $version, as CMakeLists.txt is"

	if command -v apt-get >/dev/null; then
		install_build_dependencies
		install_packages rpm
		! $lint || install_packages rpmlint
		# rpm's database knows nothing of what dpkg has installed.
		options+=(--nodeps --dbpath "$work/rpmdb" --load "$root/packaging/rpm/macros-on-debian")
		lint_options+=(--strict --config "$root/packaging/rpm/rpmlint-on-debian.toml")
	else
		need_root "install the build dependencies in packaging/rpm/rdmaname.spec"
		say "Installing the build dependencies"
		dnf -y install rpm-build 'dnf-command(builddep)' >&2
		dnf -y builddep "$spec" >&2
		! $lint || dnf -y install rpmlint >&2
	fi

	say "Building rdmaname $version"
	copy_source "$work/rdmaname-$version"
	mkdir -p "$work/rpm/SOURCES"
	tar -C "$work" -czf "$work/rpm/SOURCES/rdmaname-$version.tar.gz" "rdmaname-$version"
	rpmbuild -bb "${options[@]}" "$spec" >&2

	local package=("$work"/rpm/RPMS/*/"rdmaname-$version"-*.rpm)
	if $lint; then
		say "Checking it with rpmlint"
		rpmlint "${lint_options[@]}" "$spec" "${package[0]}" >&2
	fi
	deliver "${package[0]}" "$out"
}
