# shellcheck shell=bash disable=SC2154 # packaging/build sets the variables.

linked_in=(libc6-dev libnl-3-dev nlohmann-json3-dev libspdlog-dev libfmt-dev)

# The README's install command must not bring the guard along unasked.
set_guard_aside() {
	mkdir -p "$1/optional/usr/lib"
	mv "$1/usr/lib/systemd" "$1/optional/usr/lib/"
}

add_papers() {
	local package
	cat "$root/packaging/static/README" - >"$1/README" <<-BUILT
		  rdmaname $version, for $(uname -m)
		$(dpkg-query -W -f '  ${source:Package} ${source:Version}\n' "${linked_in[@]}" | sort -u)
		  as packaged in $(sed -n 's/^PRETTY_NAME="\(.*\)"/\1/p' /etc/os-release)
	BUILT
	install -D -m 644 -t "$1/licences" /usr/share/common-licenses/LGPL-2.1
	install -m 644 "$root/LICENSE" "$1/licences/rdmaname"
	for package in "${linked_in[@]}"; do
		install -m 644 "/usr/share/doc/$package/copyright" "$1/licences/${package%-dev}" ||
			die "this system leaves out /usr/share/doc, and the bundle needs the licence of $package from there"
	done
}

build() {
	local bundle=$work/bundle
	umask 022
	install_packages build-essential cmake ninja-build pkg-config "${linked_in[@]}"

	say "Building a static rdmaname-udev $version"
	# Not this host's directories: Debian 12's /lib is only a link on the systems that the bundle is for.
	eval "$(DEB_BUILD_MAINT_OPTIONS=hardening=+all DEB_CXXFLAGS_STRIP=-g dpkg-buildflags --export=sh)"
	# shellcheck disable=SC2153 # dpkg-buildflags exports it.
	CXXFLAGS+=" $CPPFLAGS"
	cmake -S "$root" -B "$work/build" -G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_INSTALL_PREFIX=/usr \
		-DRDMANAME_UDEV_DIR=/usr/lib/udev -DRDMANAME_UNIT_DIR=/usr/lib/systemd/system \
		-DRDMANAME_STATIC_BUNDLE=ON -DRDMANAME_WERROR="$RDMANAME_WERROR" >&2
	cmake --build "$work/build" >&2
	DESTDIR=$bundle cmake --install "$work/build" --strip >/dev/null
	local headers
	headers=$(readelf --program-headers "$bundle/usr/lib/udev/rdmaname-udev")
	[[ $headers == *'file type is DYN'* && $headers != *INTERP* ]] || die "the helper is not a static PIE"

	set_guard_aside "$bundle"
	add_papers "$bundle"
	cp -RP "$bundle/." "$out/"
	echo "$out"
}
