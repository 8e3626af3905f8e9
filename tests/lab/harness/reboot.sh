# shellcheck shell=bash disable=SC2154
# Setting up the next real boot of a disk.

units=/etc/systemd/system
record_at_boot=/run/lab-record-at-boot

# start_at_boot UNIT
start_at_boot() {
	mkdir -p "$units/multi-user.target.wants"
	ln -sf "../$1" "$units/multi-user.target.wants/"
}

# The adapters on standard input are plugged while udev starts, and the record is copied before the service sees it.
next_boot_has() {
	cat >/etc/lab-machine
	mkdir -p "$units"/{lab-hardware,rdmaname}.service.d
	cat >"$units/lab-hardware.service.d/disk.conf" <<-UNIT
		[Unit]
		ConditionFileNotEmpty=
		[Service]
		ExecStart=
		ExecStart=/bin/sh -c 'plug </etc/lab-machine'
	UNIT
	printf '%s\n' '[Service]' "ExecStartPre=-+/bin/cp --no-clobber $record $record_at_boot" \
		>"$units/rdmaname.service.d/copy.conf"
}

# /var comes when the cards have been there for longer than the quiet period. What held until then is in /run/lab-early-*.
make_var_late() {
	mkdir -p /srv/var/lib
	cp -a "$books" /srv/var/lib/
	rm -r "$books"
	echo '/srv/var /var none bind,x-systemd.requires=lab-slow-disk.service' >>/etc/fstab
	cat >"$units/lab-slow-disk.service" <<-UNIT
		[Unit]
		DefaultDependencies=no
		After=lab-hardware.service systemd-udev-trigger.service
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=/bin/sh -c 'udevadm settle; sleep 6; names >/run/lab-early-names'
		ExecStart=-/bin/sh -c 'rdmaname verify >/run/lab-early-verdict'
	UNIT
}

put_var_back() {
	mount --bind / /mnt
	cp -a "$books" /mnt/var/lib/
	umount /mnt
	sed -i '\|^/srv/var|d' /etc/fstab
}

# freeze_after SYSCALL COMMAND...: return once the command has stopped after that call on the record's draft.
freeze_after() {
	: >"$trace"
	strace -o "$trace" -P "$record.new" -e "inject=$1:signal=STOP:when=1" "${@:2}" &>/dev/null &
	eventually grep -q 'stopped by SIGSTOP' "$trace"
}
