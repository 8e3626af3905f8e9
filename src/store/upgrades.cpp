#include "store/upgrades.h"

#include "model/text.h"
#include "system/sysfs.h"

namespace rdmaname {

Waiver waiver_from_lack(const std::string& pattern, const std::string& lack) {
    if (const auto count = parse_number<unsigned>(split(lack, ' ').front()))
        return has_text(lack, "GPU") ? Waiver{Waiver::Kind::gpu, pattern, "", "", *count}
               : *count > 0          ? Waiver{Waiver::Kind::count, pattern, "", "", *count}
                                     : Waiver{Waiver::Kind::card, pattern};
    // Under {gpu} it is the address of a GPU, and stands for all cards of its group that the record then forgot.
    return {Waiver::Kind::card, pattern, "", lack};
}

std::string lack_of(const Waiver& waiver) {
    if (!waiver.place.empty())
        return waiver.place;
    return count_of(waiver.number, waiver.kind == Waiver::Kind::gpu ? "GPU" : "device");
}

void upgrade_state(State& state, unsigned revision, const Paths& paths) {
    for (auto& tracked : state.devices) {
        // An upgrade changes no name, so what that release left alone stays so until `apply` or the next boot.
        if (!tracked.assignment && tracked.device.listed() && !tracked.awaits_rename())
            tracked.settled = true;
        if (revision == 0)
            tracked.device.card.numa_node = read_numa_node(paths, tracked.device.card);
    }
}

} // namespace rdmaname
