# The scriptlets do what those in packaging/debian do. They and the build use none of a distribution's own macros,
# which differ between the RPM distributions and are absent from Debian's rpm.

%bcond_with werror
%bcond_without tests

%global udevdir %{_prefix}/lib/udev
%global unitdir %{_prefix}/lib/systemd/system
%global presetdir %{_prefix}/lib/systemd/system-preset
%global helper %{udevdir}/rdmaname-udev

# An image's chroot often has the build host's /run mounted in it.
%global host_is_running [ -d /run/systemd/system ] && [ / -ef /proc/1/root ]
# A container has systemd but no udevd. A udevd that does not answer finds the change by itself at a later event.
%global reload_udev [ ! -S /run/udev/control ] || udevadm control --reload || :

Name:           rdmaname
Version:        0.2.0
Release:        1%{?dist}
Summary:        Stable names for RDMA devices
License:        MIT
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  /usr/bin/go-md2man
BuildRequires:  cmake >= 3.20
BuildRequires:  cmake(nlohmann_json)
BuildRequires:  cmake(spdlog)
BuildRequires:  make
BuildRequires:  pkgconfig(libibverbs)
BuildRequires:  pkgconfig(librdmacm)
BuildRequires:  pkgconfig(libnl-3.0)
BuildRequires:  pkgconfig(libsystemd)
BuildRequires:  pkgconfig(libudev)
%if 0%{?rhel} == 8
BuildRequires:  gcc-toolset-12-annobin-plugin-gcc
BuildRequires:  gcc-toolset-12-gcc-c++
%else
BuildRequires:  gcc-c++ >= 11
%endif
%if %{with tests}
BuildRequires:  cmake(Catch2)
%endif

Requires:       systemd-udev
Requires(pre):  coreutils
Requires(post): systemd
Requires(preun): systemd
Requires(postun): systemd
# Not recommended: it brings a naming rule of its own, and installing rdmaname must leave other devices as they were.
Suggests:       rdma-core

%description
The kernel numbers InfiniBand and RoCE devices in the order in which it finds
them. rdmaname gives each the same name on every boot, and on every node of
the same hardware, from short rule files that match on board id, PCI address,
GUID, driver or link type.

%prep
%setup -q

%build
%if 0%{?rhel} == 8
. /opt/rh/gcc-toolset-12/enable
%endif
%set_build_flags
cmake -S . -B build -DCMAKE_INSTALL_PREFIX=%{_prefix} -DBUILD_TESTING=%{with tests} -DRDMANAME_MANUALS=ON \
    -DRDMANAME_WERROR=%{with werror} \
    -DRDMANAME_UDEV_DIR=%{udevdir} -DRDMANAME_UNIT_DIR=%{unitdir}
cmake --build build %{?_smp_mflags}

%install
# Debian's rpm leaves programs unstripped and manual pages uncompressed. Debug packages need the symbols.
DESTDIR=%{buildroot} cmake --install build %{!?_enable_debug_packages:--strip}
gzip -9n %{buildroot}%{_mandir}/man?/*
install -D -m 644 -t %{buildroot}%{presetdir} packaging/rpm/80-rdmaname.preset

%check
%if %{with tests}
ctest --test-dir build --no-tests=error --output-on-failure
%endif

%pre
# Our udev rule is live from the moment it is unpacked. An event before the next scriptlet must find a snapshot, or it
# puts the shipped rules in force.
if [ "$1" -eq 1 ] && %{host_is_running}; then
    umask 022
    mkdir -p /run/rdmaname
    : >>/run/rdmaname/snapshot
fi

%post
if [ "$1" -eq 1 ]; then
    systemctl --no-reload preset rdmaname.service || :
fi
if %{host_is_running}; then
    # This comes before the service starts, which would otherwise put the rules on disk in force and rename devices
    # under running jobs.
    %{helper} --hold || exit
    %{helper} --guard
    %{reload_udev}
    systemctl daemon-reload || :
    if [ "$1" -eq 1 ]; then
        echo "rdmaname: no device was renamed. 'rdmaname plan' shows the new names; run 'rdmaname apply' or reboot to get them."
    fi
    if systemctl --quiet is-enabled rdmaname.service || systemctl --quiet is-active rdmaname.service; then
        systemctl restart rdmaname.service || :
    fi
fi

%preun
if [ "$1" -eq 0 ]; then
    systemctl --no-reload disable rdmaname.service || :
    if %{host_is_running}; then
        # Left active, the guard would linger in systemd as a unit with no file.
        systemctl stop rdmaname.service rdmaname-guard.service || :
        %{helper} --unguard || :
    fi
fi

%postun
if [ "$1" -eq 0 ] && %{host_is_running}; then
    %{reload_udev}
    systemctl daemon-reload || :
fi

# The guard is a copy of a file of rdma-core's.
%triggerin -- rdma-core
if %{host_is_running}; then
    %{helper} --guard
    %{reload_udev}
fi

%triggerpostun -- rdma-core
if [ -x %{helper} ] && %{host_is_running}; then
    %{helper} --guard
    %{reload_udev}
fi

%files
%license LICENSE
%doc %{_datadir}/doc/%{name}/
%{_bindir}/rdmaname
%{_libexecdir}/rdmaname/
%{helper}
%{udevdir}/rules.d/59-rdmaname.rules
%{_prefix}/lib/rdmaname/
%{unitdir}/rdmaname.service
%{unitdir}/rdmaname-guard.service
%{unitdir}/rdmaname-wait.service
%{unitdir}/sysinit.target.wants/rdmaname-guard.service
%{_prefix}/lib/tmpfiles.d/rdmaname.conf
%{_datadir}/rdmaname/
%{presetdir}/80-rdmaname.preset
%dir /etc/cloud
%dir /etc/cloud/clean.d
/etc/cloud/clean.d/rdmaname
%dir /etc/rdmaname
%dir /etc/rdmaname/rules.d
%dir /var/lib/rdmaname
%dir %{_datadir}/bash-completion
%dir %{_datadir}/bash-completion/completions
%{_datadir}/bash-completion/completions/rdmaname
%dir %{_datadir}/zsh
%dir %{_datadir}/zsh/site-functions
%{_datadir}/zsh/site-functions/_rdmaname
%{_mandir}/man5/rdmaname*.5*
%{_mandir}/man8/rdmaname*.8*

%changelog
* Fri Dec 25 2026 The rdmaname authors <authors@rdmaname.invalid> - 0.2.0-1
- The commit log lists the changes.
