#include "jobs/device_roles.h"

#include "model/driver_table.h"
#include "model/text.h"
#include "ports/job_ports.h"

#include <tuple>

namespace rdmaname {
namespace {

using Functions = std::vector<const ListedDevice*>;

const Card& card_of(const ListedDevice* listed) {
    return listed->device.card;
}

PciAddress address_of(const ListedDevice* listed) {
    return card_of(listed).pci.value();
}

std::size_t count_cards(const Functions& functions) {
    std::set<PciAddress> cards;
    for (const ListedDevice* listed : functions)
        cards.insert(address_of(listed).first_function());
    return cards.size();
}

std::string addresses_in_words(const Functions& functions) {
    return list_in_words(mapped(functions, [](const ListedDevice* listed) { return address_of(listed).str(); }));
}

bool is_on_fabric_link(const ListedDevice* listed) {
    return is_fabric_link(card_of(listed), link_for_jobs(listed));
}

bool divide_evenly(std::size_t cards, std::size_t gpus) {
    return cards > 0 && gpus > 0 && (cards % gpus == 0 || gpus % cards == 0);
}

class RoleGuesser {
public:
    explicit RoleGuesser(const Listing& listing) : listing_{listing}, gpus_{listing.host.topology.gpus.size()} {
        for (const ListedDevice* listed : listing.present())
            if (card_of(listed).parent())
                children_.push_back(listed);
            else if (may_be_rail(*listed))
                candidates_.push_back(listed);
        std::ranges::stable_sort(candidates_, {}, address_of);
    }

    DeviceRoles guess(bool is_recabled) && {
        const bool has_fabric_rule = std::ranges::any_of(candidates_, &ListedDevice::on_fabric_rule) ||
                                     std::ranges::any_of(children_, &ListedDevice::on_fabric_rule);
        if (has_fabric_rule) {
            roles_.rails = filtered(candidates_, [&](const ListedDevice* listed) { return is_rail_by_rule(listed); });
        } else {
            choose_model();
            look_for_missing_hardware();
            leave_spares_out();
            look_for_missing_hardware();
            leave_uncabled_out(is_recabled);
        }
        roles_.pairing = pairing_of(roles_.rails);
        assign_roles(has_fabric_rule);
        return std::move(roles_);
    }

private:
    bool may_be_rail(const ListedDevice& listed) const {
        const Card& card = listed.device.card;
        const auto& ports = listed.details.ports;
        const PortRole role = role_of(listing_, listed, ports.empty() ? Port{1, card.link} : ports.back());
        // Every recent Azure VM has a MANA device, whether or not its size supports RDMA.
        return card.kind == Kind::physical && card.pci && (card.driver != "mana" || listed.on_fabric_rule) &&
               (can_serve_jobs(role) || role == PortRole::switchdev);
    }

    bool is_rail_by_rule(const ListedDevice* listed) const {
        return listed->on_fabric_rule ||
               (listed->details.is_switchdev() && std::ranges::any_of(children_, [&](const ListedDevice* child) {
                    return child->on_fabric_rule && listing_.parent_of(*child) == listed;
                }));
    }

    GpuPairing pairing_of(const Functions& functions) const {
        const auto place = [&](const ListedDevice* l) { return listing_.host.topology.placed(l->device.endpoint()); };
        return pair_with_gpus(listing_.host.topology.gpus, mapped(functions, place), {});
    }

    static bool serves_each_gpu(const GpuPairing& pairing) {
        return pairing.is_paired() && !contains(pairing.groups, 0U, &GpuGroup::cards);
    }

    // Cards that sit under the root port of each GPU were put there for those GPUs.
    bool is_beside_each_gpu(const Functions& functions) const {
        const GpuPairing pairing = pairing_of(functions);
        return gpus_ > 1 && serves_each_gpu(pairing) && pairing.groups.front().place.starts_with("the root");
    }

    auto strong_signs(const Functions& functions) const {
        const std::size_t cards = count_cards(functions);
        return std::tuple{card_of(functions.front()).driver == "efa", is_beside_each_gpu(functions),
                          is_on_fabric_link(functions.front()), cards % gpus_ == 0};
    }

    auto weak_signs(const Functions& functions) const {
        const std::size_t cards = count_cards(functions);
        return std::tuple{std::ranges::any_of(functions, has_link), divide_evenly(cards, gpus_), cards,
                          gigabits_of(functions.front()->details.by_port([](const Port& port) { return port.rate; }))};
    }

    template <typename Key>
    Functions likeliest_by(Key key) const {
        Functions best;
        std::set<decltype(key(Card{}))> tried;
        for (const ListedDevice* first : candidates_) {
            if (!tried.insert(key(card_of(first))).second)
                continue;
            Functions alike = filtered(candidates_, [&](auto* l) { return key(card_of(l)) == key(card_of(first)); });
            if (best.empty() ||
                std::pair{strong_signs(alike), weak_signs(alike)} > std::pair{strong_signs(best), weak_signs(best)})
                best = std::move(alike);
        }
        return best;
    }

    // Prefer a single board id. But a repair may have brought in another board, or even another chip.
    Functions likeliest_model() const {
        Functions best = likeliest_by([](const Card& c) { return std::tuple{c.driver, c.link, c.pci_id, c.board_id}; });
        Functions chip = likeliest_by([](const Card& c) { return std::tuple{c.driver, c.link, c.pci_id}; });
        if (strong_signs(chip) > strong_signs(best))
            best = std::move(chip);
        Functions make = likeliest_by([](const Card& c) { return std::tuple{c.driver, c.link}; });
        if (is_beside_each_gpu(make) && strong_signs(make) > strong_signs(best) && !is_beside_each_gpu(best))
            best = std::move(make);
        return best;
    }

    // RoCE cards that are not beside the GPUs may be the front end, even if they have the chip of the rails.
    bool may_include_front_end(const Functions& functions) const {
        return count_cards(functions) > 1 && !is_on_fabric_link(functions.front()) && !is_beside_each_gpu(functions);
    }

    void choose_model() {
        if (gpus_ > 0 && !candidates_.empty())
            roles_.rails = likeliest_model();
        else
            roles_.rails = count_cards(candidates_) == 1 ? candidates_ : filtered(candidates_, is_on_fabric_link);
        // Rails are alike, so cards with one function and cards with two are for different things.
        if (may_include_front_end(roles_.rails) && roles_.rails.size() % count_cards(roles_.rails) != 0)
            roles_.rails.clear();

        if (roles_.rails.empty() && !candidates_.empty())
            roles_.guesses.emplace_back("Nothing tells the fabric from the front end here. Add 'fabric' to the rules "
                                        "of the adapters that jobs are to use.");
        else if (gpus_ > 0 && (roles_.rails.size() < candidates_.size() || may_include_front_end(roles_.rails)))
            roles_.guesses.push_back("A guess: the rails are the adapters of the model " +
                                     printable(card_of(roles_.rails.front()).pci_id) +
                                     ", by their link layer, their number and their places beside the GPUs.");
    }

    // Many numbers of cards occur by design, but hardly one card fewer than GPUs, or one GPU fewer than cards.
    void look_for_missing_hardware() {
        const std::size_t cards = count_cards(roles_.rails);
        const bool lacks_card = gpus_ >= 4 && (cards + 1) % gpus_ == 0;
        const bool lacks_gpu =
            gpus_ >= 3 && contains(usual_gpu_counts, gpus_ + 1) && cards >= 4 && divide_evenly(cards, gpus_ + 1);
        if ((lacks_card || lacks_gpu) && !divide_evenly(cards, gpus_))
            roles_.missing =
                fmt::format("{} seems to be missing: this machine has {} for {}", lacks_card ? "an adapter" : "a GPU",
                            count_of(cards, "adapter"), count_of(gpus_, "GPU"));
    }

    // If some GPUs have no card beside them, InfiniBand cards that are beside no GPU probably serve those GPUs.
    void leave_spares_out() {
        const GpuPairing pairing = pairing_of(roles_.rails);
        const Functions spares = filtered(roles_.rails, [&](auto* l) { return !pairing.seat_of(address_of(l)); });
        if (!pairing.is_paired() || spares.empty() || !roles_.missing.empty() ||
            (!serves_each_gpu(pairing) &&
             (is_on_fabric_link(spares.front()) || divide_evenly(count_cards(roles_.rails), gpus_))))
            return;
        std::erase_if(roles_.rails, [&](const ListedDevice* listed) { return contains(spares, listed); });
        roles_.guesses.push_back("A guess: the rails are the first adapters beside the GPUs, and not " +
                                 addresses_in_words(spares) + ", of the same model. Compare that with the cabling.");
    }

    // If most rails have a link and all together make a full set, those without a link are faulty and not uncabled.
    void leave_uncabled_out(bool is_recabled) {
        Functions& rails = roles_.rails;
        const Functions down = filtered(rails, std::not_fn(has_link));
        if (down.size() == rails.size() || down.empty())
            return;
        if (is_recabled && rails == filtered(candidates_, is_on_fabric_link) &&
            count_cards(filtered(rails, has_link)) == count_cards(rails)) {
            roles_.marks_fabric = false;
            roles_.guesses.emplace_back("The nodes have their cables in different ports, so no rule says 'fabric'. "
                                        "Jobs then get the cabled InfiniBand ports of each node.");
        } else if (2 * down.size() < rails.size() && divide_evenly(count_cards(rails), gpus_) && gpus_ > 1) {
            roles_.guesses.push_back("A guess: " + addresses_in_words(down) +
                                     " should have a link, as most rails have.");
        } else {
            std::erase_if(rails, std::not_fn(has_link));
            uncabled_ = down;
            roles_.guesses.push_back("A guess: " + addresses_in_words(down) +
                                     ", with no link, is not meant to have a cable.");
        }
    }

    void assign_roles(bool has_fabric_rule) {
        for (const ListedDevice* listed : candidates_) {
            DeviceRole role = is_on_fabric_link(listed) ? DeviceRole::storage : DeviceRole::front_end;
            if (contains(roles_.rails, listed))
                role = listed->details.is_switchdev() ? DeviceRole::eswitch : DeviceRole::rail;
            else if (contains(uncabled_, listed) || (role == DeviceRole::storage && !has_link(listed)))
                role = DeviceRole::uncabled;
            else if (roles_.rails.empty())
                role = DeviceRole::unknown;
            roles_.by_name[listed->device.name] = role;
        }
        for (const ListedDevice* child : children_)
            if (has_fabric_rule ? child->on_fabric_rule
                                : listing_.is_on_eswitch(*child) && contains(roles_.rails, listing_.parent_of(*child)))
                roles_.by_name[child->device.name] = DeviceRole::rail;
    }

    const Listing& listing_;
    std::size_t gpus_;
    Functions candidates_; // the physical functions that could be for jobs
    Functions children_;
    Functions uncabled_;
    DeviceRoles roles_;
};

} // namespace

std::optional<DeviceRole> DeviceRoles::of(const Device& device) const {
    const auto found = by_name.find(device.name);
    return found == by_name.end() || device.presence == Presence::lag_member ? std::nullopt
                                                                             : std::optional{found->second};
}

Link link_for_jobs(const ListedDevice* listed) {
    return contains(listed->details.ports, Link::infiniband, &Port::link) ? Link::infiniband : card_of(listed).link;
}

bool has_link(const ListedDevice* listed) {
    const auto ports = listed->details.wired_ports();
    return ports.empty() || std::ranges::any_of(ports, [&](const Port& port) {
               return !port.down() && links_agree(port.link, link_for_jobs(listed));
           });
}

DeviceRoles guess_roles(const Listing& listing, bool is_recabled) {
    return RoleGuesser{listing}.guess(is_recabled);
}

// A pod that is given all of a host's cards has no rules to tell which are the rails.
Listing list_for_jobs(const Paths& paths, const Inspection& context) {
    Listing listing = list_port_links(paths, context);
    if (!listing.host.confined || listing.has_fabric_rule || !listing.host.inaccessible.empty())
        return listing;
    const DeviceRoles roles = guess_roles(listing);
    for (auto& listed : listing.devices)
        listed.is_front_end =
            roles.rails.size() > 1 && roles.missing.empty() && roles.of(listed.device) == DeviceRole::front_end;
    return listing;
}

} // namespace rdmaname
