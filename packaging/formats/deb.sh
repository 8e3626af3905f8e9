# shellcheck shell=bash disable=SC2154 # packaging/build sets the variables.

build() {
	local tree=$work/rdmaname options=(terse crossbuildcanrunhostbinaries)
	[[ $(head -n 1 "$root/packaging/debian/changelog") == "rdmaname ($version) "* ]] ||
		die "packaging/debian/changelog has no entry for version $version, which CMakeLists.txt gives"
	install_build_dependencies ${arch:+"$arch"}
	[[ -z $arch ]] || install_packages qemu-user
	if $quick; then
		options+=(nocheck noautodbgsym)
		export DEB_CXXFLAGS_STRIP=-g
	fi

	say "Building rdmaname $version"
	copy_source "$tree"
	cp -r "$tree/packaging/debian" "$tree/"
	(cd "$tree" && DEB_BUILD_OPTIONS="${options[*]} ${DEB_BUILD_OPTIONS:-}" \
		RDMANAME_CMAKE_OPTIONS="-DRDMANAME_WERROR=$RDMANAME_WERROR -DCMAKE_UNITY_BUILD=$unity" \
		dpkg-buildpackage --build=binary --no-sign --no-pre-clean ${arch:+--host-arch "$arch"} >&2)

	local package=("$work"/rdmaname_*.deb)
	if $lint; then
		install_packages lintian
		say "Checking it with lintian"
		lintian --allow-root --fail-on error,warning "${package[0]}" >&2
	fi
	$quick || deliver "$work"/rdmaname-dbgsym_*deb "$out" >/dev/null
	deliver "${package[0]}" "$out"
}
