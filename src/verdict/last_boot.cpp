#include "verdict/last_boot.h"

#include "model/text.h"
#include "naming/identity.h"
#include "naming/recording.h"
#include "verdict/names.h"

#include <algorithm>
#include <map>

namespace rdmaname {

namespace {

// The shapes that rdma-core's own rule makes: ibp59s0f0, roceP257p0s0, opao1, iwx0011223344556677.
bool named_by_rdma_core(std::string_view name) {
    for (const std::string_view prefix : {"ib", "roce", "iw", "opa", "usnic", "rdma"})
        if (name.starts_with(prefix) && name.size() > prefix.size() + 1 &&
            std::string_view{"pPox"}.find(name[prefix.size()]) != std::string_view::npos &&
            parse_number<unsigned>(name.substr(prefix.size() + 1, 1), 16))
            return true;
    return false;
}

void add_devices_left_alone(Findings& findings, const State& state, const Record& record, const std::string& boot) {
    const auto earlier = recorded_unmanaged(state, record);
    for (std::size_t d = 0; d < earlier.size(); d++) {
        const DeviceState& tracked = state.devices[d];
        const std::string& name = tracked.device.name;
        const bool kept = tracked.assignment && tracked.assignment->keeps();
        if (kept && tracked.device.listed() && named_by_rdma_core(name))
            findings.push_back(
                {Code::not_kept, Severity::warning, name,
                 described(tracked) + " was renamed before 'keep' could apply (" + tracked.assignment->rule + ")",
                 "Reboot. If it stays so, rebuild the initramfs without rdma-core's naming rule."});
        else if (earlier[d] && earlier[d]->boot != boot && earlier[d]->name != name && (kept || !tracked.rule()))
            findings.push_back({Code::name_changed, Severity::warning, name,
                                described(tracked) + " was " + printable(earlier[d]->name) + " in an earlier boot",
                                "Give it a name of its own in a rule, or run 'rdmaname accept'."});
    }
}

// That another program has renamed it since is told elsewhere.
const std::string& present_name(const DeviceState& tracked) {
    return tracked.is_named_by_us() ? tracked.assignment->name : tracked.device.name;
}

Finding changed_by_rules(const DeviceState& tracked, const std::string& former) {
    return {Code::name_changed, Severity::warning, present_name(tracked),
            printable(present_name(tracked)) + " (" + tracked.device.card.place() + ") was " + printable(former) +
                " in the last boot, and " +
                (tracked.rule() ? "now follows " + tracked.rule()->origin : "no line matches it now"),
            "If that is meant, run 'rdmaname accept'. If not, correct the rules, then run 'rdmaname apply'."};
}

// VFs come by the hundred, and one stands for all.
void add_former_names(Findings& findings, const State& state) {
    std::vector<const Card*> cards(state.devices.size());
    std::ranges::transform(state.devices, cards.begin(), [](const DeviceState& t) { return &t.device.card; });
    std::vector<const Card*> former(state.former_names.size());
    std::ranges::transform(state.former_names, former.begin(), [](const FormerName& f) { return &f.card; });
    const Pairs pairs = pair_by_identity(cards, former);

    Findings of_vfs;
    for (std::size_t d = 0; d < pairs.size(); d++) {
        const DeviceState& tracked = state.devices[d];
        const auto f = pairs[d];
        if (f && state.former_names[*f].name != present_name(tracked) && tracked.device.presence != Presence::merged &&
            !contains(findings, present_name(tracked), &Finding::device))
            (tracked.device.card.kind == Kind::physical ? findings : of_vfs)
                .push_back(changed_by_rules(tracked, state.former_names[*f].name));
    }
    if (!of_vfs.empty())
        findings.emplace_back(of_vfs.front()).message +=
            of_vfs.size() > 1 ? "; the same goes for " + count_of(of_vfs.size() - 1, "more device") : "";
}

void add_retained_lines(Findings& findings, const State& state) {
    std::map<const Rule*, std::size_t> devices;
    for (const auto& tracked : state.devices)
        if (tracked.rule() && tracked.rule()->retained)
            devices[tracked.rule()]++;
    for (const auto& [rule, count] : devices)
        findings.push_back({Code::names_none, Severity::warning, "",
                            rule->retained->edited + " was edited, and no longer matches the " +
                                count_of(count, "device") + " of " + rule->name.pattern() + ": it " +
                                rule->retained->mismatch,
                            "The recorded names are kept for now. Correct the line, then run 'rdmaname apply'."});
}

} // namespace

Findings compare_with_last_boot(const Plan& plan, const Record& record, const std::string& boot) {
    Findings findings;
    add_retained_lines(findings, plan.state);
    add_devices_left_alone(findings, plan.state, record, boot);
    if (plan.state.settling.done() && !plan.state.former_names.empty())
        add_former_names(findings, plan.state);
    return findings;
}

} // namespace rdmaname
