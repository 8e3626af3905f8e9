#include "naming/assignment.h"

#include "model/text.h"
#include "naming/identity.h"

#include <array>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

namespace rdmaname {

namespace {

using Source = Placeholder::Source;
using Indexes = std::vector<std::size_t>;

class NameAssigner {
public:
    NameAssigner(State& state, const Layout& layout, const Rules& rules, const Machine& machine)
        : state_{state}, devices_{state.devices},
          reservations_{state.reservations}, layout_{layout}, rules_{rules}, machine_{machine},
          reservation_of_(devices_.size()), is_matched_(reservations_.size()) {
        for (std::size_t d = 0; d < devices_.size(); d++) {
            DeviceState& tracked = devices_[d];
            if (!tracked.settled)
                tracked.assignment.reset();
            if (tracked.assignment)
                enter(d);
            else if (!tracked.device.sub_device)
                open_.push_back(d);
        }
        // Those that are provisional have been looked for already.
        for (std::size_t v = 0; v < reservations_.size(); v++)
            is_matched_[v] = reservations_[v].provisional;
    }

    // A line with a typo matches nothing, so the lines cannot say whose a recorded card is.
    void restore_recorded() {
        for (const Kind kind : kinds) {
            const Pairs pairs = find_reservations(state_, kind);
            for (const std::size_t d : open_)
                if (const auto v = pairs[d]) {
                    is_matched_[*v] = true;
                    devices_[d].assignment = reservations_[*v].entry.assignment;
                    enter(d);
                }
        }
        std::erase_if(open_, [&](std::size_t d) { return devices_[d].assignment.has_value(); });
    }

    Findings follow_lines() {
        if (open_.empty())
            return {};
        pair_counts();
        assign_fixed([&](std::size_t d) { return !line(d)->name.uses(Source::parent); });
        mark_superseded();
        reserve_names();
        // Parents first: {pf} is the name that they end up with.
        for (const Kind kind : kinds) {
            assign_fixed([&](std::size_t d) { return line(d)->name.uses(Source::parent) && card(d).kind == kind; });
            for (const bool paired : {true, false})
                for (const std::size_t d : open_)
                    if (line(d) && line(d)->is_count() && card(d).kind == kind &&
                        reservation_of_[d].has_value() == paired)
                        assign_number(d);
        }
        return std::move(findings_);
    }

private:
    static constexpr std::array kinds{Kind::physical, Kind::vf, Kind::sf, Kind::software};

    struct Group {
        Indexes devices;
        Indexes reservations;
    };

    struct Count {
        std::unordered_set<unsigned> used;
        unsigned next = 0;
    };

    const Card& card(std::size_t d) const { return devices_[d].device.card; }
    const Rule* line(std::size_t d) const { return devices_[d].rule(); }
    bool is_merged(std::size_t d) const { return devices_[d].device.presence == Presence::merged; }

    std::vector<const Card*> device_cards(const Group& group) const {
        std::vector<const Card*> cards;
        for (const std::size_t d : group.devices)
            cards.push_back(&card(d));
        return cards;
    }

    std::vector<const Card*> reserved_cards(const Group& group) const {
        std::vector<const Card*> cards;
        for (const std::size_t v : group.reservations)
            cards.push_back(&reservations_[v].entry.card);
        return cards;
    }

    void keep_pairs(const Group& group, const Pairs& pairs) {
        for (std::size_t i = 0; i < pairs.size(); i++)
            if (const auto position = pairs[i]) {
                reservation_of_[group.devices[i]] = group.reservations[*position];
                is_matched_[group.reservations[*position]] = true;
            }
    }

    // Such a card is known, and so is no replacement for another.
    bool is_being_renamed(std::size_t d) const {
        return std::ranges::any_of(reservations_, [&](const ReservedName& v) {
            return v.provisional && (same_address(v.entry.card, card(d)) || same_guid(v.entry.card, card(d)));
        });
    }

    void pair_counts() {
        std::map<std::tuple<std::string_view, Kind, bool>, Group> groups;
        for (const std::size_t d : open_)
            if (const Rule* rule = line(d); rule && rule->is_count() && !is_being_renamed(d))
                groups[{rule->name.pattern(), card(d).kind, rule->requires_card(card(d))}].devices.push_back(d);
        for (std::size_t v = 0; v < reservations_.size(); v++)
            if (const Entry& entry = reservations_[v].entry; entry.assignment.number && !is_matched_[v])
                groups[{entry.assignment.pattern, entry.card.kind, entry.assignment.required}].reservations.push_back(
                    v);

        for (const auto& [key, group] : groups) {
            if (std::get<bool>(key))
                keep_pairs(group, pair_required(device_cards(group), reserved_cards(group)));
            else
                keep_pairs(group,
                           pair_optional(device_cards(group), reserved_cards(group), by_number(group.reservations)));
        }
    }

    Indexes by_number(const Indexes& reservations) const {
        const auto number = [&](std::size_t i) { return reservations_[reservations[i]].entry.assignment.number; };
        Indexes order(reservations.size());
        std::iota(order.begin(), order.end(), 0);
        std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return number(a) < number(b); });
        return order;
    }

    // A card that now follows another line has not gone missing, and no longer needs its old name. Its GPU would.
    void mark_superseded() {
        for (std::size_t v = 0; v < reservations_.size(); v++) {
            const Entry& entry = reservations_[v].entry;
            if (layout_.gpu_line(rules_.at(entry.assignment.rule)))
                continue;
            for (std::size_t i = 0; i < open_.size() && !is_matched_[v]; i++) {
                const Card& now = card(open_[i]);
                const bool guid_tells = entry.assignment.required && now.guid.known() && entry.card.guid.known();
                const bool same = same_guid(now, entry.card) ||
                                  (!guid_tells && same_address(now, entry.card) && now.pci_id == entry.card.pci_id);
                // One that a {gpu} line has taken may well have filled its neighbour's reservation.
                const bool left_for_gpu_line =
                    layout_.slot_of(open_[i]) && line(open_[i])->name.pattern() != entry.assignment.pattern;
                if (same && (!reservation_of_[open_[i]] || left_for_gpu_line))
                    reservations_[v].superseded_at = now.place();
            }
        }
    }

    void reserve_names() {
        for (const auto& reservation : reservations_) {
            const Assignment& assignment = reservation.entry.assignment;
            if (!reservation.superseded_at.empty())
                continue;
            if (assignment.number)
                counts_[assignment.pattern].used.insert(*assignment.number);
            if (!assignment.keeps())
                unavailable_.insert(assignment.name);
        }
        for (const auto& slot : layout_.slots)
            if (!slot.recorded)
                unavailable_.insert(slot.assignment.name);
        for (std::size_t d = 0; d < devices_.size(); d++) {
            const auto& assignment = devices_[d].assignment;
            const bool ours = assignment ? !assignment->keeps() : line(d) && !line(d)->name.keeps();
            if (!ours && !is_merged(d))
                unavailable_.insert(devices_[d].device.name);
        }
    }

    template <typename Filter>
    void assign_fixed(Filter wanted) {
        std::vector<std::pair<std::size_t, std::string>> requests;
        for (const std::size_t d : open_)
            if (line(d) && !line(d)->is_count() && wanted(d))
                if (auto name = name_without_count(d))
                    requests.emplace_back(d, std::move(*name));
        // Of two devices that fit one name, its holder keeps it.
        std::stable_partition(requests.begin(), requests.end(), [&](const auto& request) {
            return devices_[request.first].device.name == request.second;
        });

        for (const auto& [d, name] : requests) {
            if (!is_merged(d))
                take_from_merged_function(name);
            if (const auto owner = owners_.find(name); owner != owners_.end()) {
                refuse(d, Code::conflict,
                       name + " fits both " + card(owner->second).place() + " and " + card(d).place(),
                       how_to_part(d, owner->second));
            } else if (assign(d, name, std::nullopt)) {
                take_reservation_of_name(d);
            }
        }
    }

    std::string how_to_part(std::size_t d, std::size_t owner) const {
        const bool by_gpu = line(d)->follows_gpus();
        if (line(owner) && line(owner) != line(d) && (by_gpu || line(owner)->follows_gpus()))
            return "One has the name from a {gpu} line. Look in lspci for absent GPUs, which shift the numbers of the "
                   "others. If all are there, give the two lines different names.";
        return by_gpu ? "Put {nth} in the name, or add a condition that tells them apart; 'rdmaname init' prints such "
                        "a line."
                      : "Add a condition that tells them apart, or put {n} in the name.";
    }

    std::optional<std::string> name_without_count(std::size_t d) {
        const Rule& rule = *line(d);
        if (!rule.follows_gpus()) {
            const auto values = values_for(d);
            return values ? std::optional{rule.name.render(*values)} : std::nullopt;
        }
        if (const Slot* slot = layout_.slot_of(d))
            return slot->assignment.name;
        // For a line that is not optional, the finding on what is missing says so.
        if (rule.optional)
            refuse(d, Code::unnamed, "its GPU's number is in doubt, since a GPU or a card is missing",
                   "'rdmaname plan -v' says which.");
        return std::nullopt;
    }

    // A line for a whole card means the bond's device.
    void take_from_merged_function(const std::string& name) {
        if (const auto owner = owners_.find(name); owner != owners_.end() && is_merged(owner->second)) {
            devices_[owner->second].assignment.reset();
            devices_[owner->second].settled = false;
            owners_.erase(owner);
        }
    }

    void take_reservation_of_name(std::size_t d) {
        for (std::size_t v = 0; v < reservations_.size(); v++)
            if (!reservations_[v].provisional &&
                same_slot(reservations_[v].entry.assignment, *devices_[d].assignment)) {
                reservation_of_[d] = v;
                is_matched_[v] = true;
                reservations_[v].superseded_at.clear();
            }
    }

    void assign_number(std::size_t d) {
        const Rule& rule = *line(d);
        auto values = values_for(d);
        if (!values)
            return;
        const auto name_for = [&](unsigned number) {
            values->n = number;
            return rule.name.keeps() ? devices_[d].device.name : rule.name.render(*values);
        };

        if (const auto v = reservation_of_[d]) {
            const unsigned number = reservations_[*v].entry.assignment.number.value_or(0);
            if (const auto name = name_for(number); rule.name.keeps() || !owners_.contains(name)) {
                assign(d, name, number);
                return;
            }
        }
        Count& count = counts_[rule.name.pattern()];
        for (count.next = std::max(count.next, rules_.start_of(rule, machine_));; count.next++) {
            if (count.used.contains(count.next))
                continue;
            const auto name = name_for(count.next);
            if (rule.name.keeps() || (!owners_.contains(name) && !unavailable_.contains(name))) {
                assign(d, name, count.next);
                return;
            }
        }
    }

    std::optional<NameValues> values_for(std::size_t d) {
        const Rule& rule = *line(d);
        auto values = rule.values_for(card(d));
        for (const Placeholder* placeholder : rule.name.card_placeholders())
            if (!(card(d).*placeholder->number)) {
                refuse(d, Code::unnamed, card(d).place() + " has no number for " + std::string{placeholder->name},
                       "Add kind=" + std::string{to_string(placeholder->kind)} + " to the line.");
                return std::nullopt;
            }
        if (!rule.name.uses(Source::parent))
            return values;

        const auto function = card(d).parent();
        const auto parent = std::ranges::find_if(devices_, [&](const DeviceState& t) {
            return function && t.device.card.pci == function && t.device.card.kind != Kind::sf && !t.device.sub_device;
        });
        if (parent == devices_.end()) {
            refuse(d, Code::unnamed, card(d).place() + " has no parent with an RDMA device, and its name has {pf}",
                   function ? "Load the driver of " + function->str() + "." : "Add kind=vf or kind=sf to the line.");
            return std::nullopt;
        }
        // While the number of its parent is in doubt, so is its own name.
        if (!parent->assignment && parent->rule() && parent->rule()->follows_gpus() && parent->device.listed())
            return std::nullopt;
        values.pf = parent->assignment && !parent->assignment->keeps() ? parent->assignment->name : parent->device.name;
        if (!values.pf.empty())
            return values;
        refuse(d, Code::unnamed,
               card(d).place() + " has {pf} in its name, and its parent " + function->str() +
                   " is merged into a bond and has no name",
               "Add a line that names the parent. It holds while the parent is bonded too.");
        return std::nullopt;
    }

    bool assign(std::size_t d, const std::string& name, std::optional<unsigned> number) {
        const Rule& rule = *line(d);
        if (const auto problem = DeviceName::problem(name); problem && !rule.name.keeps()) {
            refuse(d, Code::unnamed, "the name " + quote(name) + " for " + card(d).place() + " " + *problem,
                   "Choose another name on that line.");
            return false;
        }
        if (devices_[d].settled && !rule.name.keeps() && name != devices_[d].device.name) {
            refuse(d, Code::pending,
                   "this release names " + card(d).place() + " " + name + ", and the one before did not",
                   "Run 'rdmaname apply', or reboot.");
            return false;
        }
        devices_[d].assignment = {
            name,       rule.name.pattern(), number, rules_.start_of(rule, machine_), rule.requires_card(card(d)),
            rule.origin};
        enter(d);
        return true;
    }

    void enter(std::size_t d) {
        const Assignment& assignment = *devices_[d].assignment;
        if (!assignment.keeps())
            owners_.emplace(assignment.name, d);
        if (assignment.number)
            counts_[assignment.pattern].used.insert(*assignment.number);
    }

    void refuse(std::size_t d, Code code, const std::string& cause, const std::string& hint) {
        const std::string& name = devices_[d].device.name;
        if (is_merged(d))
            return;
        findings_.push_back({code, error_if(code != Code::pending && line(d)->requires_card(card(d))), name,
                             printable(name) + " is not renamed: " + cause + " (" + line(d)->origin + ")", hint});
        unavailable_.insert(name);
    }

    const State& state_;
    std::vector<DeviceState>& devices_;
    std::vector<ReservedName>& reservations_;
    const Layout& layout_;
    const Rules& rules_;
    const Machine& machine_;

    Indexes open_; // the devices that need an assignment, in PCI order
    std::vector<std::optional<std::size_t>> reservation_of_;
    std::vector<bool> is_matched_;
    std::unordered_map<std::string, std::size_t> owners_; // assigned names
    std::unordered_set<std::string> unavailable_;         // reserved names, and those of devices that we leave alone
    std::map<std::string, Count> counts_;
    Findings findings_;
};

} // namespace

Findings assign_names(State& state, const Layout& layout, const Rules& rules, const Machine& machine) {
    NameAssigner assigner{state, layout, rules, machine};
    if (!rules.errors.empty())
        assigner.restore_recorded();
    return assigner.follow_lines();
}

} // namespace rdmaname
