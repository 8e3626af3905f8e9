#include "support/node.h"

#include "admin/acceptance.h"
#include "monitor/next_records.h"
#include "ports/list_devices.h"
#include "report/listing_file.h"
#include "verdict/verdict.h"

#include <stdexcept>

namespace rdmaname::test {

namespace {

template <typename Devices>
auto named(Devices& devices, const std::string& name) {
    return std::find_if(devices.begin(), devices.end(), [&](const Device& d) { return d.name == name; });
}

State through_file(const State& state) {
    StateFile file;
    file.state = state;
    return parse_state(format_state(file)).value().state;
}

} // namespace

void Node::appear(const Card& card) {
    unsigned number = 0;
    while (named(host.devices, "mlx5_" + std::to_string(number)) != host.devices.end())
        number++;
    const std::string parent =
        card.pci && parents.contains(*card.pci) ? parents.at(*card.pci) : "/devices/" + card.place();
    host.devices.push_back({next_index_++, "mlx5_" + std::to_string(number), parent, false, card});
    std::erase_if(host.topology.deviceless, [&](const PciEndpoint& f) { return f.pci == card.pci; });
    std::erase_if(host.deviceless, [&](const PciFunction& f) { return f.pci == card.pci; });
}

void Node::plug(const Card& card) {
    now += std::chrono::milliseconds{100};
    appear(card);
    act(Mode::move_provisional);
    for (auto& slot : state.slots)
        if (slot.displaced == Slot::Displaced::until_udev_is_done) {
            slot.displaced = Slot::Displaced::yes;
            act(Mode::name_new);
            break;
        }
}

void Node::plug(const std::vector<Card>& cards) {
    for (const auto& card : cards)
        plug(card);
}

void Node::unplug(const Card& card) {
    if (std::erase_if(host.devices, [&](const Device& d) { return d.card == card; }) != 1)
        throw std::logic_error{"no device at " + card.place()};
}

void Node::rename(const std::string& from, const std::string& to) {
    const auto device = named(host.devices, from);
    if (device == host.devices.end() || named(host.devices, to) != host.devices.end())
        throw std::logic_error{"the kernel refuses to rename " + from + " to " + to};
    device->name = to;
}

Plan Node::look(Mode mode) const {
    return make_plan(rules, host, var_mounted ? &record : nullptr, state, now, mode);
}

Plan Node::act(Mode mode, std::optional<std::size_t> steps) {
    Plan plan = look(mode);
    for (std::size_t step = 0; step < std::min(plan.renames.size(), steps.value_or(plan.renames.size())); step++)
        rename(plan.renames[step].from, plan.renames[step].to.str());
    state = through_file(steps ? plan.state : after_renames(plan));
    return plan;
}

Inspection Node::context(Mode mode) const {
    Inspection context;
    context.rules = {std::shared_ptr<const Rules>{}, &rules};
    context.stored_state.emplace();
    context.record = {record == Record{} ? RecordFile::Status::absent : RecordFile::Status::valid, record, "", ""};
    context.boot_id = std::to_string(boots_);
    context.recent_boots = history;
    context.host = host;
    context.now = now;
    context.plan = look(mode);
    return context;
}

void Node::serve(Time later) {
    now += later;
    act(Mode::undo_foreign);
    const Inspection served = context();
    const auto next = next_record(served, listing_of(served));
    if (const auto line =
            next_history_line(served, next ? next->baseline : record.baseline, [](Time) { return std::string{}; })) {
        if (served.this_boot())
            history.pop_back();
        history.push_back(*line);
    }
    if (next && next != record)
        record = parse_record(format_record(*next)).record;
    if (next && state.settling.done())
        state.renewal = Renewal::none;
}

void Node::give_new_disk() {
    record = {};
    history.clear();
}

void Node::reboot() {
    host.devices.clear();
    state = {};
    now = std::chrono::seconds{2};
    next_index_ = 0;
    boots_++;
}

void Node::boot(const std::vector<Card>& cards) {
    reboot();
    plug(cards);
    serve(Time{0});
    serve(settle_timeout);
}

void Node::accept(Acceptance acceptance) {
    state = state_after({acceptance}, {}, context());
    serve(Time{0});
}

SiteFile Node::init(Pinning pinning) const {
    const Inspection listed_now = context();
    Listing listing = listing_of(listed_now);
    listing.rules = rules_in_use(*listed_now.rules, listed_now.plan, host.machine);
    for (auto& listed : listing.devices)
        listed.details.ports = {{1, listed.device.card.link, PortState::active}};
    return write_site_file({{"", listing, {"node"}}}, {}, pinning);
}

std::string Node::name_of(const Card& card) const {
    const auto found =
        std::find_if(host.devices.begin(), host.devices.end(), [&](const Device& d) { return d.card == card; });
    return found == host.devices.end() ? "(absent)" : found->name;
}

Names Node::names() const {
    auto devices = host.devices;
    std::stable_sort(devices.begin(), devices.end(),
                     [](const Device& a, const Device& b) { return std::is_lt(pci_order(a.card, b.card)); });
    Names names;
    for (const auto& device : devices)
        names.push_back(device.name);
    return names;
}

Findings Node::findings() const {
    return name_findings(context());
}

Names Node::verdict() const {
    Names verdict;
    for (const auto& finding : findings())
        verdict.push_back(to_string(finding.severity) + " " + to_string(finding.code));
    return verdict;
}

} // namespace rdmaname::test
