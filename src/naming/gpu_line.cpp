#include "naming/gpu_line.h"

#include "model/text.h"
#include "naming/identity.h"

namespace rdmaname {
namespace {

bool has_endpoint(const std::vector<PciEndpoint>& endpoints, const PciAddress& address) {
    return contains(endpoints, address, &PciEndpoint::pci);
}

// If those that are there are all where they were, the others are known to be absent.
std::vector<PciEndpoint> with_absent_gpus(const std::vector<PciEndpoint>& present, const State& state) {
    const auto is_known = [&](const PciEndpoint& gpu) { return has_endpoint(state.gpus->places, gpu.pci); };
    return state.gpus && present.size() < state.gpus->places.size() && std::ranges::all_of(present, is_known)
               ? state.gpus->places
               : present;
}

class GpuLineFollower {
public:
    GpuLineFollower(const Rule& rule, Layout& layout, State& state, const Rules& rules, const Host& host)
        : rule_{rule}, line_{layout.gpu_lines.emplace_back(GpuLine{&rule})}, layout_{layout}, state_{state},
          rules_{rules}, host_{host}, reservation_of_{find_reservations(state, Kind::physical)} {}

    void follow() {
        for (std::size_t d = 0; d < state_.devices.size(); d++)
            if (state_.devices[d].rule() == &rule_)
                line_.candidates.push_back(d);
        recall();
        pair();
        for (const std::size_t d : line_.candidates)
            place(d);
        if (line_.doubts_all_numbers())
            add_slots_of_any_count();
        else
            add_slots_of_tree();
        for (auto& slot : layout_.slots)
            if (slot.rule == &rule_)
                tell_gpus(slot);
    }

private:
    bool is_ours(const Assignment& assignment) const { return assignment.pattern == rule_.name.pattern(); }
    PciAddress address(std::size_t d) const { return state_.devices[d].device.card.pci.value(); }

    // That it has settled with, or that is reserved for it.
    const Assignment* known(std::size_t d) const {
        if (const DeviceState& tracked = state_.devices[d]; tracked.settled && tracked.assignment)
            return &*tracked.assignment;
        const auto v = reservation_of_[d];
        return v && !state_.reservations[*v].provisional ? &state_.reservations[*v].entry.assignment : nullptr;
    }

    bool is_known_here(std::size_t d) const { return known(d) && is_ours(*known(d)); }
    bool is_newcomer(std::size_t d) const { return !reservation_of_[d] && !state_.devices[d].assignment; }

    bool is_reached_by(const Card& card) const {
        const Rule* first = rules_.match(card, host_.machine);
        while (first && first != &rule_ && first->follows_gpus())
            first = rules_.match(card, host_.machine, first);
        return first == &rule_;
    }

    void recall() {
        for (const std::size_t d : line_.candidates)
            if (is_known_here(d))
                recorded_.emplace(known(d)->name, address(d));
        for (std::size_t v = 0; v < state_.reservations.size(); v++) {
            const ReservedName& reservation = state_.reservations[v];
            const auto has_it = [&](std::size_t d) { return reservation_of_[d] == v; };
            if (reservation.superseded_at.empty() && is_reached_by(reservation.entry.card) &&
                std::ranges::none_of(line_.candidates, has_it))
                absent_.push_back(&reservation);
        }
        // As when a VM moves to another host: no card is known, and as many as were recorded are new.
        if (recorded_.empty() &&
            std::ranges::count_if(line_.candidates, [&](auto d) { return !known(d) && !reservation_of_[d]; }) >=
                std::ssize(absent_) &&
            std::ranges::none_of(absent_, &ReservedName::provisional))
            absent_.clear();
        for (const ReservedName* reservation : absent_)
            if (is_ours(reservation->entry.assignment))
                recorded_.emplace(reservation->entry.assignment.name, reservation->entry.card.pci.value());
        line_.has_record = !recorded_.empty();
    }

    // What its device would say, by the record, or by another of its model, or by the function alone.
    std::optional<Card> card_of(const PciEndpoint& function) const {
        for (const auto& reservation : state_.reservations)
            if (const Card& card = reservation.entry.card; card.pci == function.pci && card.pci_id == function.pci_id)
                return card;
        Card card;
        const auto model = std::ranges::find(line_.candidates, function.pci_id,
                                             [&](std::size_t d) { return state_.devices[d].device.card.pci_id; });
        const auto idle = std::ranges::find(host_.idle, function.pci, &PciFunction::pci);
        if (model != line_.candidates.end())
            card = state_.devices[*model].device.card;
        else if (line_.candidates.empty() && idle != host_.idle.end() && idle->infiniband_class)
            card.driver = idle->driver;
        else
            return std::nullopt;
        card.pci = function.pci;
        card.pci_id = function.pci_id;
        card.numa_node = function.numa_node;
        card.link = function.link == Link::unknown ? card.link : function.link;
        return card;
    }

    GpuPairing pairing_of(std::vector<PciEndpoint> functions) const {
        for (auto& function : functions)
            function = host_.topology.placed(std::move(function));
        GpuPairing pairing = pair_with_gpus(layout_.gpus, std::move(functions),
                                            {rule_.per_gpu, rule_.name.uses(Placeholder::Source::nth)});

        // With just the devices that the line expects, a GPU that has none has none by design.
        const auto merged = std::ranges::count_if(line_.candidates, [&](std::size_t d) {
            return state_.devices[d].device.presence == Presence::merged && pairing.seat_of(address(d));
        });
        if (rule_.expect == std::vector{static_cast<unsigned>(std::ssize(pairing.seats) - merged)})
            for (auto& group : pairing.groups)
                group.wanted.clear();
        return pairing;
    }

    // A card that is absent, or whose driver is late or has failed, keeps its place, or its neighbour would move up.
    void pair() {
        std::vector<PciEndpoint> functions;
        for (const std::size_t d : line_.candidates)
            functions.push_back(state_.devices[d].device.endpoint());
        std::vector<PciEndpoint> written_off;
        for (const auto& function : host_.topology.idle)
            if (const auto card = card_of(function); card && is_reached_by(*card))
                (contains(state_.accepted_idle, function.pci) ? written_off : functions).push_back(function);
        for (const ReservedName* reservation : absent_)
            functions.push_back(reservation->device().endpoint());
        line_.has_cards = !functions.empty();

        const GpuPairing& pairing = line_.pairing = pairing_of(functions);
        // One that is meant to have no device leaves its place, unless a GPU would then go without.
        const auto has_another_line = [&](std::size_t d) { return known(d) && !is_known_here(d); };
        const bool has_yielded = !line_.candidates.empty() && std::ranges::all_of(line_.candidates, has_another_line);
        if (!written_off.empty() &&
            (pairing.is_paired() ? std::ranges::any_of(pairing.groups, &GpuGroup::is_short) : !has_yielded)) {
            append(functions, written_off);
            line_.pairing = pairing_of(functions);
        }
        line_.place_doubt = line_.is_inert() ? "" : host_.topology.doubt_about(functions);
        const std::size_t gpus = layout_.gpus.size();
        line_.doubts_gpu_count = (pairing.is_paired() && !contains(rule_.gpu_counts, gpus)) ||
                                 (!line_.is_inert() && state_.gpus && gpus < state_.gpus->count);
        line_.lacks_a_place = std::ranges::any_of(absent_, [&](const ReservedName* v) {
            return is_ours(v->entry.assignment) && !pairing.seat_of(v->entry.card.pci.value());
        });
    }

    // Whether the record gives another card a name that the tree gives to a function of this one.
    bool displaces_another(const GpuGroup& group, const PciAddress& pci) const {
        return std::ranges::any_of(group.kept, [&](const PciAddress& function) {
            const auto holder = on_one_card(function, pci)
                                    ? recorded_.find(line_.name_of(line_.pairing.seats.at(function).number))
                                    : recorded_.end();
            return holder != recorded_.end() && !on_one_card(holder->second, pci);
        });
    }

    Slot* absent_slot_in(const GpuGroup* group) const {
        for (const ReservedName* reservation : absent_)
            for (auto& slot : layout_.slots)
                if (group && slot.recorded == reservation->entry.card && is_ours(slot.assignment) && !slot.newcomer &&
                    line_.pairing.group_of(slot.place.value()) == group)
                    return &slot;
        return nullptr;
    }

    void give(std::size_t d, const std::string& name) {
        Slot slot = slot_of_line(rule_, name, address(d));
        Slot& listed = add_slot(layout_.slots, slot);
        // Two functions of a card can have one name, which is a conflict.
        Slot& own = listed.device ? layout_.slots.emplace_back(slot) : listed;
        own.rule = &rule_;
        own.device = d;
        own.place = address(d);
    }

    // A device that keeps this line and gets no slot is in doubt. One that might be a GPU's card, and might be a spare,
    // gets no line: the next one would make it a spare for good.
    void place(std::size_t d) {
        Match& match = state_.devices[d].match;
        const auto pass_on = [&] { match.rule = rules_.match(state_.devices[d].device.card, host_.machine, &rule_); };
        const GpuGroup* group = line_.pairing.group_of(address(d));
        const GpuSeat* seat = line_.pairing.seat_of(address(d));
        const auto is_recorded = [&](GpuNumber number) { return recorded_.contains(line_.name_of(number)); };
        if (is_known_here(d)) {
            give(d, known(d)->name);
        } else if (line_.doubts_all_numbers()) {
            if (known(d))
                pass_on();
            else if (line_.has_record)
                match = {};
        } else if (seat && group->is_short()) {
            if (known(d) || std::ranges::all_of(group->wanted, is_recorded))
                pass_on();
        } else if (seat && !displaces_another(*group, address(d))) {
            give(d, line_.name_of(seat->number));
        } else if (Slot* absent = is_newcomer(d) ? absent_slot_in(group) : nullptr) {
            absent->newcomer = address(d);
            match = {};
        } else {
            pass_on();
        }
    }

    // The names of a whole machine, so that no count takes one of them meanwhile.
    void add_slots_of_any_count() {
        const auto next = std::ranges::lower_bound(rule_.gpu_counts, layout_.gpus.size());
        const auto gpus = next == rule_.gpu_counts.end() ? static_cast<unsigned>(layout_.gpus.size()) : *next;
        for (unsigned gpu = 0; gpu < gpus; gpu++)
            for (unsigned nth = 0; nth < rule_.per_gpu; nth++) {
                Slot slot = slot_of_line(rule_, line_.name_of({gpu, nth}), std::nullopt);
                slot.assignment.required = false;
                slot.status = Slot::Status::in_doubt;
                add_slot(layout_.slots, slot);
            }
    }

    void add_slots_of_tree() {
        for (const auto& group : line_.pairing.groups) {
            const bool is_in_doubt = std::ranges::any_of(line_.candidates, [&](std::size_t d) {
                return group.is_short() && contains(group.kept, address(d)) && state_.devices[d].rule() == &rule_ &&
                       !layout_.slot_of(d);
            });
            for (const GpuNumber number : group.wanted) {
                Slot slot = slot_of_line(rule_, line_.name_of(number), std::nullopt);
                slot.status = is_in_doubt ? Slot::Status::in_doubt : Slot::Status::absent;
                add_slot(layout_.slots, slot);
            }
        }
        // While a recorded card is absent, a card that has another name than the tree's may only have moved up.
        for (const auto& [function, seat] : line_.pairing.seats)
            if (!line_.pairing.groups[seat.group].is_short() &&
                (absent_.empty() || has_endpoint(host_.topology.idle, function)))
                add_slot(layout_.slots, slot_of_line(rule_, line_.name_of(seat.number), function));
    }

    std::vector<unsigned> gpu_in_name(const std::string& name) const {
        for (unsigned nth = 0; nth <= layout_.slots.size(); nth++)
            for (unsigned gpu = 0; gpu < layout_.gpus.size(); gpu++)
                if (line_.name_of({gpu, nth}) == name)
                    return {gpu};
        return {};
    }

    // Where the tree is whole it knows best, whatever the name says.
    void tell_gpus(Slot& slot) const {
        const GpuGroup* group = slot.place ? line_.pairing.group_of(*slot.place) : nullptr;
        const GpuSeat* seat = slot.place ? line_.pairing.seat_of(*slot.place) : nullptr;
        if (line_.doubts_all_numbers())
            slot.gpus = group ? group->gpus : std::vector<unsigned>{};
        else if (seat && ((host_.topology.data_direct_of(*slot.place) && group->gpus.size() == 1) ||
                          (line_.is_sure_of(*slot.place) &&
                           (absent_.empty() || line_.name_of(seat->number) == slot.assignment.name))))
            slot.gpus = seat->serves;
        else
            slot.gpus = gpu_in_name(slot.assignment.name);
        const auto is_there = [&](unsigned gpu) { return has_endpoint(host_.topology.gpus, layout_.gpus[gpu].pci); };
        if (slot.recorded)
            slot.is_demanded =
                std::ranges::any_of(slot.gpus, is_there) || !rule_.is_usual_gpu_count(host_.topology.gpus.size());
    }

    const Rule& rule_;
    GpuLine& line_;
    Layout& layout_;
    State& state_;
    const Rules& rules_;
    const Host& host_;
    Pairs reservation_of_;
    std::vector<const ReservedName*> absent_;    // the remembered cards that would reach the line
    std::map<std::string, PciAddress> recorded_; // the names that are settled or reserved under it
};

} // namespace

void follow_gpu_lines(Layout& layout, State& state, const Rules& rules, const Host& host) {
    layout.gpus = with_absent_gpus(host.topology.gpus, state);
    for (const auto& rule : rules.lines)
        if (rule.follows_gpus() && !rule.inert(host.machine))
            GpuLineFollower{rule, layout, state, rules, host}.follow();
}

} // namespace rdmaname
