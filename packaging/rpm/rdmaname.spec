%bcond_with werror
%bcond_without tests
# Fedora keeps all presets in one package of its own. Build --without preset there.
%bcond_without preset
# EPEL 8 has nlohmann-json 3.6.1. There, install 3.9 or later under /usr/local first, as docs/packages.md shows. It is
# only headers, so the package does not depend on it.
%if 0%{?rhel} == 8
%bcond_with system_json
%else
%bcond_without system_json
%endif

%global udevdir %{_prefix}/lib/udev
%global helper %{udevdir}/rdmaname-udev

# An image's chroot often has the build host's /run mounted in it.
%global host_is_running [ -d /run/systemd/system ] && [ / -ef /proc/1/root ]
%global has_selinux_policy [ -e /etc/selinux/config ] && command -v semodule >/dev/null
# A container has systemd but no udevd. A udevd that does not answer finds the change by itself at a later event.
%global reload_udev [ ! -S /run/udev/control ] || udevadm control --reload || :

Name:           rdmaname
Version:        0.4.0
Release:        1%{?dist}
Summary:        Stable names for RDMA devices
License:        MIT
Source0:        %{name}-%{version}.tar.gz

# By the packages' names, since Azure Linux has no cmake(...) provides, and tdnf does not search for files.
BuildRequires:  cmake >= 3.20
BuildRequires:  fmt-devel >= 6.2
BuildRequires:  libnl3-devel
BuildRequires:  make
BuildRequires:  pkgconfig
BuildRequires:  rdma-core-devel
BuildRequires:  spdlog-devel >= 1.5
BuildRequires:  systemd-devel
BuildRequires:  systemd-rpm-macros
%if 0%{?azl}
BuildRequires:  binutils
BuildRequires:  glibc-devel
BuildRequires:  go-md2man
BuildRequires:  kernel-headers
%{?with_system_json:BuildRequires:  nlohmann-json-devel >= 3.9}
%else
BuildRequires:  /usr/bin/go-md2man
%{?with_system_json:BuildRequires:  json-devel >= 3.9}
%endif
%if 0%{?rhel} == 8
BuildRequires:  gcc-toolset-12-annobin-plugin-gcc
BuildRequires:  gcc-toolset-12-gcc-c++
%else
BuildRequires:  gcc-c++ >= 11
%endif
%if %{with tests}
BuildRequires:  catch-devel >= 2.13
%endif

Requires:       systemd-udev
Requires(pre):  coreutils
%{?systemd_ordering}
# Not recommended: it brings a naming rule of its own, and installing rdmaname must leave other devices as they were.
Suggests:       rdma-core

%description
The kernel numbers InfiniBand and RoCE devices in the order in which it finds
them. rdmaname gives each the same name on every boot, and on every node of
the same hardware, from short rule files that match on board id, PCI address,
GUID, driver or link type.

%prep
%autosetup

%build
%if 0%{?rhel} == 8
# Its macros otherwise build in the source tree.
%undefine __cmake_in_source_build
. /opt/rh/gcc-toolset-12/enable
%endif
%cmake -DBUILD_TESTING=%{with tests} -DRDMANAME_MANUALS=ON -DRDMANAME_WERROR=%{with werror} \
    -DRDMANAME_UDEV_DIR=%{udevdir} -DRDMANAME_UNIT_DIR=%{_unitdir} -DRDMANAME_TMPFILES_DIR=%{_tmpfilesdir} \
    %{?cmake_options}
%cmake_build

%install
%cmake_install
%if 0%{?rhel} == 8
# systemd 239 fails a unit if one mount below a read-only path is stale, as NFS may be. It also lacks the last three.
sed -i -E 's/^ProtectSystem=strict$/ProtectSystem=full/; /^Protect(Home|Hostname|Proc|KernelLogs)=/d' %{buildroot}%{_unitdir}/rdmaname*.service
%endif
%if %{with preset}
install -D -p -m 644 -t %{buildroot}%{_presetdir} packaging/rpm/80-rdmaname.preset
%endif

%check
%if %{with tests}
%ctest --no-tests=error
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
%systemd_post rdmaname.service
if %{has_selinux_policy}; then
    semodule --install %{_datadir}/rdmaname/rdmaname.cil || echo 'rdmaname: its SELinux module was not loaded; see rdmaname-udev(8).' >&2
    restorecon -R -i /run/rdmaname /var/lib/rdmaname || :
fi
if %{host_is_running}; then
    # Otherwise the service, or the next event, would put the rules on disk in force and rename devices under running jobs.
    %{helper} --hold || :
    %{helper} --guard || :
    %{reload_udev}
    if [ "$1" -eq 1 ]; then
        echo "rdmaname: no device was renamed. 'rdmaname plan' shows the new names; run 'rdmaname apply' or reboot to get them."
        echo "rdmaname: 'systemctl start rdmaname' starts the service before the next boot."
    fi
fi

%preun
%systemd_preun rdmaname.service rdmaname-wait.service rdmaname-guard.service
if [ "$1" -eq 0 ] && %{host_is_running}; then
    %{helper} --unguard || :
fi

%postun
%systemd_postun_with_restart rdmaname.service
if [ "$1" -eq 0 ] && %{has_selinux_policy}; then
    semodule --remove rdmaname || :
fi
if [ "$1" -eq 0 ] && %{host_is_running}; then
    %{reload_udev}
fi

# An upgrade restarts the service from the last scriptlet of the old package, and that of 0.1.0 does not.
%triggerpostun -- rdmaname < 0.2.0
if %{host_is_running}; then
    systemctl daemon-reload || :
    systemctl try-restart rdmaname.service || :
fi

# The guard is a copy of a file of rdma-core's.
%triggerin -- rdma-core
if %{host_is_running}; then
    %{helper} --guard || :
    %{reload_udev}
fi

%triggerpostun -- rdma-core
if [ -x %{helper} ] && %{host_is_running}; then
    %{helper} --guard || :
    %{reload_udev}
fi

%files
%license LICENSE
%doc %{_datadir}/doc/%{name}/
%{_bindir}/rdmaname
%{_libexecdir}/rdmaname/
%{helper}
%{_udevrulesdir}/59-rdmaname.rules
%{_prefix}/lib/rdmaname/
%{_unitdir}/rdmaname.service
%{_unitdir}/rdmaname-guard.service
%{_unitdir}/rdmaname-wait.service
%dir %{_unitdir}/sysinit.target.wants
%{_unitdir}/sysinit.target.wants/rdmaname-guard.service
%{_tmpfilesdir}/rdmaname.conf
%{_datadir}/rdmaname/
%if %{with preset}
%{_presetdir}/80-rdmaname.preset
%endif
%dir %{_sysconfdir}/cloud
%dir %{_sysconfdir}/cloud/clean.d
%{_sysconfdir}/cloud/clean.d/rdmaname
%dir %{_sysconfdir}/rdmaname
%dir %{_sysconfdir}/rdmaname/rules.d
%dir %{_sharedstatedir}/rdmaname
%dir %{_datadir}/bash-completion
%dir %{_datadir}/bash-completion/completions
%{_datadir}/bash-completion/completions/rdmaname
%dir %{_datadir}/zsh
%dir %{_datadir}/zsh/site-functions
%{_datadir}/zsh/site-functions/_rdmaname
%{_mandir}/man5/rdmaname*.5*
%{_mandir}/man7/rdmaname*.7*
%{_mandir}/man8/rdmaname*.8*

%changelog
* Thu Dec 31 2026 The rdmaname authors <authors@rdmaname.invalid> - 0.4.0-1
- Compare each boot with all devices that the machine has had, so that a lost
  job port or a changed name is reported even without a rule.
- Tell a resized or moved VM from one that has lost an adapter.
- Wait for a driver that is loading, and for OFED's openibd.
- Leave the adapters of bare-metal servers to the admin's rules.
- Run the service as rdmanamed, a program of its own.
- Write rules with init that hold on the next VM, find more files that name or
  rename a device, and correct the advice of doctor.
- Ship an SELinux module, and name devices even without the run files.
- Rewrite the manual and the messages. CHANGELOG.md has the upgrade steps.

* Tue Dec 29 2026 The rdmaname authors <authors@rdmaname.invalid> - 0.3.0-1
- Add "rdmaname accept --force NAME", which takes one broken device out of the
  ports for jobs until it works again.
- Keep the name, the place and the GPU of a card that is absent or waived,
  through accept, new rules and --renumber. "accept --force" now waives a
  counted card that it used to forget.
- Give each GPU its own card in list, env and exec while another GPU or card
  is lost, lent or waived.
- Fail "verify --fabric" if a port for jobs does not open or all are gone, and
  "wait" if a conflict leaves a required card unnamed.
- Look again if devices are renamed, lent or bonded while they are read.
- Keep an alternative name on its own function in a bond, put back one that
  was moved, and remove only those that rdmaname has added.
- Add "rdmaname status", and a summary, --strict and --boots to "history".
- Keep the recorded names through a typo that is saved and not applied, and
  warn of any name that a boot changes.
- Warn in plan and apply of near misses, files that are not read, and settings
  that a rename breaks.
- Pass the health checks while a broken rule file is only saved.
- Correct several checks of doctor, and find more rival renamers.
- Pair a ConnectX-8 by its DMA function (Data Direct), as on a GB300. Add
  serves=, and take an expect that is met as fewer cards by design.
- Write one rule file for a fleet with "init --machine", and plan for a fleet.
  Add "list --tree". Compare subnets, rates and PCIe widths.
- Give a rank the adapters of all its GPUs, under nested launchers too. Add
  maps for vLLM and SGLang, and FI_EFA_IFACE.
- Read the states of job ports twice a minute, and hold no device open.
- Sandbox the guard and wait units, and drop the capabilities of children.
- Make names final at once at a first boot whose rules leave none open.

* Fri Dec 25 2026 The rdmaname authors <authors@rdmaname.invalid> - 0.2.0-1
- Name adapters after their GPUs, and add exec, alternative names and waivers.
