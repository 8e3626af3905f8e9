# shellcheck shell=bash disable=SC2154 # packaging/build sets the variables.

# Generated, so that the version is written down once, in CMakeLists.txt.
debian_changelog() {
	cat <<-CHANGELOG
		rdmaname ($version) unstable; urgency=medium

		  * Build of version $version; the commit log lists the changes.

		 -- $(sed -n 's/^Maintainer: //p' "$root/packaging/debian/control")  $(date -Ru -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")
	CHANGELOG
}

build() {
	local tree=$work/rdmaname
	install_build_dependencies ${arch:+"$arch"}
	[[ $tests == OFF ]] || install_packages catch2${arch:+":$arch"} ${arch:+qemu-user}

	say "Building rdmaname $version"
	copy_source "$tree"
	cp -r "$tree/packaging/debian" "$tree/"
	debian_changelog >"$tree/debian/changelog"
	# Debug information is slow to compile, and would be thrown away.
	(cd "$tree" && DEB_BUILD_OPTIONS="noautodbgsym terse crossbuildcanrunhostbinaries${DEB_BUILD_OPTIONS:+ $DEB_BUILD_OPTIONS}" DEB_CXXFLAGS_STRIP=-g \
		RDMANAME_TESTS=$tests dpkg-buildpackage --build=binary --no-sign --no-pre-clean ${arch:+--host-arch "$arch"} >&2)

	local package=("$work"/rdmaname_*.deb)
	if $lint; then
		install_packages lintian
		say "Checking it with lintian"
		lintian --allow-root --fail-on error,warning "${package[0]}" >&2
	fi
	deliver "${package[0]}" "$out"
}
