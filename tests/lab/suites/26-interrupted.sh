# shellcheck shell=bash disable=SC2154
# A rename sequence that is killed or loses a device.
# boot: --append systemd.mask=rdmaname.service

now=(red green blue)

# shift_names COUNT: save rules that pass the first COUNT names on by one card. Sets next.
shift_names() {
	next=("${now[@]:1:$1-1}" "${now[0]}" "${now[@]:$1}")
	pin "${next[@]}"
}

# Does one undisturbed cycle of that length, to learn which netlink requests are its renames. Sets calls.
rehearse() {
	shift_names "$1"
	apply_under "${traced[@]}" >/dev/null
	settle
	now=("${next[@]}")
	mapfile -t calls < <(rename_calls)
}

fresh_host
pin "${now[@]}"
plug_cards 10 20 30

for length in 3 2; do
	rehearse "$length"
	for ((step = 1; step <= length; step++)); do
		it "apply killed after rename $step of a cycle of $length is healed by the next event"
		shift_names "$length"
		pause_udev
		run apply_under "${traced[@]}" -e "inject=sendmsg:signal=KILL:when=${calls[step]}"
		expect_status 137
		expect_match "$(name_list)" rdmaname_tmp
		resume_udev
		expect_names "${next[@]}"
		now=("${next[@]}")
	done
done

it 'a device that vanishes halfway through apply gives one message, and the others have their old names'
shift_names 2
pause_udev
stop_after "${calls[0]}" apply_under
expect_match "$(name_list)" rdmaname_tmp
if [[ $(name_list) == rdmaname_tmp* ]]; then gone=1; else gone=0; fi
unplug "0000:$((gone + 1))0:00.0"
continue_stopped
expect_status 2
expect_message "$err" 'the device is gone'
resume_udev
expect_names "${now[1 - gone]}" "${now[2]}"

it 'an event whose kernel name has passed to another card gives that card no wrong name'
fresh_host
pin red green blue
pause_udev
cards 10 | plug
unplug 0000:10:00.0
cards 20 | plug
expect_names mlx5_0
expect_renames 1 resume_udev
expect_names green

it 'a device that vanishes just before the helper renames it does not keep the helper from the others'
pause_udev
cards 30 | plug
as_udev add mlx5_0 "${traced[@]}" >/dev/null
first=$(rename_calls | head -n 1)
unplug 0000:30:00.0
cards 10 30 | plug
stop_after "$((first - 1))" as_udev add mlx5_1
unplug 0000:10:00.0
continue_stopped
expect_status 0
expect_names green blue
resume_udev
expect_names green blue
