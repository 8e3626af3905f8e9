#include "init/starter.h"

#include "jobs/device_roles.h"
#include "model/driver_table.h"
#include "model/text.h"
#include "ports/job_ports.h"
#include "report/ranges.h"
#include "rules/parser.h"
#include "verdict/missing.h"
#include "verdict/names.h"

namespace rdmaname {
namespace {

using GpuNames = std::map<PciAddress, std::string>;

GpuNames names_after_gpus(const Plan& plan, const GpuRule& gpu_rule) {
    GpuNames names;
    for (const Slot* slot : gpu_rule.candidates_in(plan.state))
        if (!slot->gpu_name.empty() && slot->rule == gpu_rule.rule && slot->device.presence != Presence::lag_member)
            names.emplace(slot->card().pci.value(), slot->gpu_name);
    return names;
}

// The time for the trial boots grows with the square of the machine's size.
constexpr std::size_t most_parts_tried = 128;

std::string gpu_rule_text(const Listing& listing, const DeviceRoles& roles, const std::string& stem) {
    const GpuPairing& pairing = roles.pairing;
    const ListedDevice& first = *roles.rails.front();
    const Card& card = first.device.card;
    const bool several =
        std::ranges::any_of(pairing.seats, [](const auto& seat) { return seat.second.number.nth > 0; });
    const bool is_lag_member = std::ranges::any_of(
        listing.host.deviceless, [&](const PciFunction& f) { return f.is_lag_member_into(card, first.device.name); });

    return stem + (several ? "{gpu}_{nth}" : "{gpu}") + exact_condition("driver", card.driver) +
           (card.link == Link::unknown ? "" : " link=" + std::string{to_string(card.link)}) +
           (is_lag_member ? " pci=*.0" : "") +
           (pairing.per_gpu > 1 ? fmt::format(" per_gpu={}", pairing.per_gpu) : "") +
           fmt::format(" gpus={} expect={}", listing.host.topology.gpus.size(), roles.rails.size()) +
           (roles.marks_fabric && !first.details.is_switchdev() ? " fabric" : "");
}

// Returns the host without the GPU at this address, or without every function of the card there.
Host host_without(Host host, const PciAddress& part) {
    const auto is_lost = [&](const auto& function) { return on_one_card(function.pci, part); };
    std::erase_if(host.devices, [&](const Device& d) {
        return d.card.pci && on_one_card(d.card.physfn.value_or(*d.card.pci), part);
    });
    std::erase_if(host.deviceless, is_lost);
    std::erase_if(host.topology.deviceless, is_lost);
    std::erase_if(host.topology.gpus, is_lost);
    return host;
}

// A {gpu} rule for the rails is offered only after trial boots. It must name every rail. At a first boot without any
// one rail or GPU, it must fail and give no wrong name. Returns its names, or none if it is not to be offered.
GpuNames try_gpu_rule(const Host& host, const DeviceRoles& roles, const std::string& text) {
    std::set<PciAddress> parts;
    for (const ListedDevice* rail : roles.rails)
        parts.insert(rail->device.card.pci.value().first_function());
    if (parts.size() < 2 || !roles.pairing.is_paired() || !roles.missing.empty())
        return {};
    for (const auto& gpu : host.topology.gpus)
        parts.insert(gpu.pci);
    const Rules rules = parse_rules({{{"the offered rules", text, ""}}, {}});
    if (!rules.errors.empty() || parts.size() > most_parts_tried)
        return {};

    const Plan whole = plan_first_boot(rules, host);
    const GpuNames names = names_after_gpus(whole, whole.gpu_rules.at(0));
    const auto is_named = [&](const ListedDevice* rail) { return names.contains(rail->device.card.pci.value()); };
    const auto is_missed = [&](const PciAddress& part) {
        const Plan plan = plan_first_boot(rules, host_without(host, part));
        return plan.awaits_anything() && std::ranges::includes(names, names_after_gpus(plan, plan.gpu_rules.at(0)));
    };
    const bool is_right = !whole.awaits_anything() && names.size() == roles.rails.size() &&
                          std::ranges::all_of(roles.rails, is_named) && std::ranges::all_of(parts, is_missed);
    return is_right ? names : GpuNames{};
}

// The stems are those that the documented recipes use. libfabric offers GPU memory only if it finds bnxt_re in the
// name.
std::string stem_for(const Device& device, const ListedDevice* listed, const DeviceRoles& roles) {
    constexpr std::array suffixes{"_roce", "_pf", "_store", "_front", "_spare", "_eth"};
    const Card& card = device.card;
    const Link link = listed ? link_for_jobs(listed) : card.link;
    const DeviceRole role = roles.of(device).value_or(DeviceRole::unknown);
    const std::string family = card.driver == "bnxt_en" ? "bnxt_re" : card.driver.substr(0, card.driver.find('_'));
    std::string stem = family + suffixes.at(static_cast<std::size_t>(role));
    if (role == DeviceRole::rail && is_fabric_link(card, link))
        stem = family + (link == Link::infiniband ? "_ib" : "");
    return DeviceName::problem(stem) ? "rdma_dev" : stem;
}

bool is_default_name(const std::string& name) {
    return DeviceName::is_kernel_name(name) || is_named_by_rdma_core(name);
}

std::vector<Slot> present_in(const Plan& plan) {
    return filtered(plan.state.slots, std::not_fn(&Slot::is_absent));
}

// A rule that this release cannot read is left out. Its devices keep their names all the same.
Rules rules_of_listing(const std::vector<ListedRule>& listed) {
    Rules rules;
    for (const auto& [origin, text, shipped, waived] : listed)
        for (Rule& rule : parse_rules({{{origin, text, ""}}, {}}).list) {
            rule.id = RuleId::parse(origin).value();
            rule.shipped = shipped;
            rules.list.push_back(std::move(rule));
        }
    return rules;
}

// If no rule says `fabric`, the devices of a {gpu} rule are taken to be the fabric.
Listing with_gpu_rules_as_fabric(Listing listing, const Plan& plan) {
    if (std::ranges::none_of(listing.devices, &ListedDevice::on_fabric_rule))
        for (auto& listed : listing.devices)
            listed.on_fabric_rule =
                !listed.details.is_switchdev() && std::ranges::any_of(plan.state.slots, [&](const Slot& s) {
                    return s.device.name == listed.device.name && plan.gpu_rule(s.rule);
                });
    return listing;
}

class StarterWriter {
public:
    StarterWriter(const MachineType& type, const Rules& shipped, Pinning pinning, const std::set<std::string>& counted)
        : type_{type}, host_{type.listing.host_at_boot()}, rules_{type.listing.rules
                                                                      ? rules_of_listing(*type.listing.rules)
                                                                      : shipped},
          plan_{plan_first_boot(rules_, host_)}, present_{present_in(plan_)}, listing_{with_gpu_rules_as_fabric(
                                                                                  type.listing, plan_)},
          keeps_names_{pinning == Pinning::present_names}, counted_{counted}, roles_{guess_roles(
                                                                                  listing_, !type.recabled.empty())} {}

    Starter write() && {
        // No shipped rule says `fabric`, so one here would take the jobs off their devices.
        if (any_rail([&](const Slot& s) { return is_left_to_shipped_rule(s); })) {
            roles_.marks_fabric = false;
            roles_.guesses.clear();
        }
        const Paragraphs offer = keeps_names_ ? Paragraphs{} : name_after_gpus();
        Paragraphs paragraphs = notes();
        const auto named_pins = pins(true);
        // The pins come first, which keeps spare cards off the {gpu} rules.
        for (const auto& part : {pinned_rules(named_pins), offer, rules_for_children(), copied_rules(), remarks()})
            append(paragraphs, part);
        return {&type_, paragraphs, warnings(named_pins)};
    }

private:
    bool any_rail(const auto& test) const {
        return std::ranges::any_of(present_,
                                   [&](const Slot& s) { return roles_.of(s.device) == DeviceRole::rail && test(s); });
    }

    bool is_to_be_marked_fabric(const Device& device) const {
        return roles_.marks_fabric && roles_.of(device) == DeviceRole::rail;
    }

    bool has_name_after_gpu(const Device& device) const {
        return device.card.kind == Kind::physical && device.card.pci && !device.sub_device &&
               gpu_names_.contains(*device.card.pci);
    }

    // Null for a LAG member.
    const ListedDevice* listed_as(const Device& device) const {
        const ListedDevice* here = listing_.find(device.name);
        return here ? here : find_or_null(listing_.in_other_netns, device.name, &ListedDevice::name);
    }

    bool is_waived(const Rule& rule) const {
        const auto is_it = [&](const ListedRule& listed) { return listed.waived && listed.origin == rule.id.str(); };
        return listing_.rules && std::ranges::any_of(*listing_.rules, is_it);
    }

    bool is_drawn(const Card& card) const { return !card.pci || is_drawn_anew(*card.pci, host_.machine); }

    bool shares_function(const Card& card) const {
        const auto is_there = [&](const Device& d) {
            return d.card.pci == card.pci && d.card.kind != Kind::sf && !d.sub_device;
        };
        return std::ranges::count_if(host_.devices, is_there) > 1;
    }

    // Whether the slot's rule is to stay: a pin would lose what it says, or find the card on no other machine.
    bool keeps_its_rule(const Slot& slot) const {
        if (!slot.rule || (keeps_names_ && slot.device.listed() && !slot.has_assigned_name()))
            return false;
        const Rule& rule = *slot.rule;
        const Card& card = slot.card();
        const auto asks = [&](const char* key) { return contains(rule.conditions, key, &Condition::key); };
        return is_waived(rule) || !rule.serves.empty() || rule.name.keeps() || !rule.requires_card(card) ||
               (rule.shipped ? is_hyperv(host_.machine)
                             : !asks("guid") && (is_drawn(card) ? !asks("pci") : shares_function(card)));
    }

    // The shipped rules know Azure's sizes, which no condition tells apart.
    bool is_left_to_shipped_rule(const Slot& slot) const {
        return keeps_its_rule(slot) && slot.rule->shipped && (slot.rule->optional || is_hyperv(host_.machine));
    }

    // Returns an empty text if the device is to be offered a new name. The listed name comes before the plan's, since
    // the record may have kept a gap.
    std::string kept_name(const Slot& slot) const {
        const std::string& name = slot.device.name;
        const ListedDevice* listed = listed_as(slot.device);
        if ((keeps_names_ || (listed && !listed->rule.empty() && !is_default_name(name))) && !DeviceName::problem(name))
            return name;
        return slot.assignment ? slot.assignment->name : "";
    }

    bool is_to_be_pinned(const Slot& slot) const {
        const Device& device = slot.device;
        const Card& card = device.card;
        if (device.sub_device || has_name_after_gpu(device) || keeps_its_rule(slot))
            return false;
        if (card.kind != Kind::physical)
            return card.kind == Kind::vf && is_to_be_marked_fabric(device) && !kept_name(slot).empty();
        // Azure takes all but InfiniBand away at times.
        const bool stays = card.driver != "mana" && (!is_azure(host_.machine.dmi) || card.link == Link::infiniband);
        return slot.assignment || ((!card.internal || !kept_name(slot).empty()) && device.listed() &&
                                   (stays || is_to_be_marked_fabric(device)));
    }

    std::vector<Pin> pins(bool with_names) const {
        std::map<std::string, unsigned> next_number; // past the highest: a gap may be the name of an absent card
        for (const auto& slot : present_) {
            const Device& device = slot.device;
            const std::string name =
                has_name_after_gpu(device) ? gpu_names_.at(device.card.pci.value()) : kept_name(slot);
            if (const Pin pin = Pin::of(name, device); pin.number && with_names)
                next_number[pin.stem] = std::max(next_number[pin.stem], *pin.number + 1);
        }

        std::vector<Pin> pins;
        for (const auto& slot : present_) {
            const Device& device = slot.device;
            const Card& card = device.card;
            if (!is_to_be_pinned(slot) || (!with_names && card.kind != Kind::physical))
                continue;
            std::string name = with_names ? kept_name(slot) : "";
            // Nothing but their GUIDs tells the devices of one function apart, and a count cannot hold the kernel's
            // names.
            if (shares_function(card) || !needs_kernel_name(card.driver).empty() ||
                (is_drawn(card) && is_default_name(name)))
                name = NameTemplate::keep;
            const std::string stem = stem_for(device, listed_as(device), roles_);
            Pin& pin =
                pins.emplace_back(name.empty() ? Pin{stem, next_number[stem]++, &device} : Pin::of(name, device));
            pin.by_address = name != NameTemplate::keep && !is_drawn(card) && !counted_.contains(card.pci_id);
            const Rule* rule = slot.rule;
            pin.options = std::string{rule && rule->optional ? " optional" : ""} +
                          (is_to_be_marked_fabric(device) || (rule && rule->fabric) ? " fabric" : "") +
                          (rule && rule->altname ? " altname" : "");
        }
        count_by_model(pins);
        return pins;
    }

    Paragraph copied_rule(const Rule& original) const {
        Rule rule = original;
        // The file has its own conditions on the machine.
        if (!std::ranges::all_of(rule.conditions, &Condition::is_about_machine))
            std::erase_if(rule.conditions, std::mem_fn(&Condition::is_about_machine));
        rule.fabric |= roles_.marks_fabric && any_rail([&](const Slot& s) { return s.rule == &original; });
        const auto is_its = [&](const Slot& s) {
            return s.rule == &original && s.device.listed() && rule.requires_card(s.card()) &&
                   rule.expects_card(s.card());
        };
        const auto cards = std::ranges::count_if(present_, is_its) +
                           std::ranges::count(listing_.missing, rule.id.str(), &MissingDevice::rule);
        if (rule.expect.empty() && cards > 0 && (is_waived(rule) || !plan_.awaits_anything()))
            rule.expect = {static_cast<unsigned>(cards)};
        return {{"As in " + rule.id.str() + "."}, printable(rule.as_written())};
    }

    // They keep their order, since the first rule that matches decides.
    Paragraphs copied_rules() const {
        Paragraphs paragraphs;
        for (const auto& rule : rules_.list) {
            const auto needs_it = [&](const Slot& s) {
                return s.rule == &rule && !is_to_be_pinned(s) && !is_left_to_shipped_rule(s) &&
                       (!has_name_after_gpu(s.device) || rule.follows_gpus());
            };
            const bool is_for_absent_cards = !rule.shipped && !contains(present_, &rule, &Slot::rule) &&
                                             (is_waived(rule) || (rule.expect.empty() && !rule.follows_gpus()));
            if (is_for_absent_cards || std::ranges::any_of(present_, needs_it))
                paragraphs.push_back(copied_rule(rule));
        }
        return paragraphs;
    }

    bool have_rails_a_rule_to_stay() const {
        return any_rail([&](const Slot& s) {
            return s.card().kind == Kind::physical && (!s.gpu_name.empty() || keeps_its_rule(s));
        });
    }

    // Takes the names from the machine's own {gpu} rules. If it has none, returns the one that is offered.
    Paragraphs name_after_gpus() {
        for (const auto& gpu_rule : plan_.gpu_rules)
            if (std::ranges::none_of(present_,
                                     [&](const Slot& s) { return s.rule == gpu_rule.rule && s.gpu_name.empty(); }))
                gpu_names_.merge(names_after_gpus(plan_, gpu_rule));
        if (!gpu_names_.empty() || roles_.rails.empty() || have_rails_a_rule_to_stay())
            return {};
        const ListedDevice* first = roles_.rails.front();
        // Where Hyper-V draws the addresses, the GPUs and their cards come in another order on the next VM.
        if (!needs_kernel_name(first->device.card.driver).empty() || is_drawn(first->device.card))
            return {};
        for (const ListedDevice* rail : roles_.rails)
            gpu_names_[rail->device.card.pci.value()];
        const std::string rules_of_other_cards = render(pinned_rules(pins(false)));
        gpu_names_.clear();

        const std::string line = gpu_rule_text(listing_, roles_, stem_for(first->device, first, roles_)) +
                                 (any_rail([](const Slot& s) { return s.rule && s.rule->altname; }) ? " altname" : "");
        const GpuNames names = try_gpu_rule(host_, roles_, rules_of_other_cards + line);
        if (names.empty())
            return {};
        const bool changes_a_name = std::ranges::any_of(present_, [&](const Slot& s) {
            const std::string name = kept_name(s);
            return !name.empty() && !s.device.sub_device && std::ranges::any_of(names, [&](const auto& offered) {
                return (s.device.card.kind == Kind::physical && s.device.card.pci == offered.first) !=
                       (name == offered.second);
            });
        });
        if (changes_a_name)
            return {{{"To name the rails after their GPUs, which changes names, use this rule in place of theirs. No "
                      "other adapter may keep a name of this form."},
                     line,
                     true}};
        gpu_names_ = names;
        return {{{"Each rail has the number of its GPU."}, line}};
    }

    // Writes rules for the VFs and sub-functions of an e-switch that have no name yet.
    Paragraphs rules_for_children() const {
        Paragraphs paragraphs;
        for (const auto& [kind, name] : {std::pair{Kind::vf, "{pf}v{vf}"}, std::pair{Kind::sf, "{pf}s{sf}"}}) {
            std::set<std::string> addresses;
            std::size_t expected = 0;
            for (const auto& slot : present_)
                if (const Card& card = slot.device.card;
                    card.kind == kind && is_to_be_marked_fabric(slot.device) && !slot.rule && !is_to_be_pinned(slot)) {
                    addresses.insert(card.pci.value().str());
                    expected++;
                }
            if (expected > 0)
                paragraphs.push_back(
                    {{"In switchdev mode jobs use these, and not the functions that they are on. Their interfaces must "
                      "be up for that."},
                     fmt::format("{} pci={} kind={} expect={} fabric", name,
                                 join({addresses.begin(), addresses.end()}, ","), to_string(kind), expected)});
        }
        return paragraphs;
    }

    // Says what has no rule, and why.
    Paragraphs remarks() const {
        Paragraphs paragraphs;
        const auto is_left_out = [&](const auto& test) {
            return std::ranges::any_of(present_,
                                       [&](const Slot& s) { return !s.rule && !is_to_be_pinned(s) && test(s); });
        };
        if (std::ranges::any_of(present_, [&](const Slot& s) { return is_left_to_shipped_rule(s); }))
            paragraphs.push_back({{"The devices that the shipped rules name need no rule here."}});
        if (is_left_out([](const Slot& s) { return s.card().driver == "mana"; }))
            paragraphs.push_back({{"MANA is left out, since nothing tells whether this size supports RDMA on it."}});
        if (is_left_out([](const Slot& s) { return s.card().internal; }))
            paragraphs.push_back(
                {{"The internal functions, which lead only to this machine's NVSwitches, are left out."}});
        if (is_left_out([&](const Slot& s) { return s.card().kind == Kind::vf && !is_to_be_marked_fabric(s.device); }))
            paragraphs.push_back({{"To name VFs after their parent:"}, "{pf}v{vf} kind=vf", true});
        return paragraphs;
    }

    Findings warnings(const std::vector<Pin>& named_pins) const {
        Findings findings = tell_what_is_missing(plan_, host_);
        for (const auto& device : findings.empty() ? listing_.missing : std::vector<MissingDevice>{})
            findings.push_back(
                {.code = Code::missing,
                 .device = device.name,
                 .message = (device.name.empty() ? "an adapter" : printable(device.name)) + " is missing"});
        if (findings.empty() && !roles_.missing.empty())
            findings.push_back({.code = Code::missing, .message = roles_.missing});
        for (auto& finding : findings)
            finding.fix = "These rules may not ask for it, unless it is waived. For an image, run 'rdmaname init' on a "
                          "fully populated machine.";
        for (const auto& slot : present_)
            if (const auto odd = type_.recabled.find(slot.device.name);
                odd != type_.recabled.end() && is_to_be_marked_fabric(slot.device))
                findings.push_back({.code = Code::indistinct,
                                    .message = "this file is not right for " + nodes_in_words(odd->second) +
                                               ", where " + slot.card().place() +
                                               " has no link and another port has one",
                                    .fix = "Move the cable, or give such a node a file of its own."});
        for (const Pin& pin : named_pins)
            if (const auto kept =
                    kept_name(*find_or_null(present_, [&](const Slot& s) { return &s.device == pin.device; }));
                !kept.empty() && pin.stem != NameTemplate::keep && pin.name() != kept)
                findings.push_back(
                    {.code = Code::loses_name,
                     .message = "this file renames " + printable(kept) + " to " + pin.name() +
                                ", since only its address, which may change, tells it from another adapter",
                     .fix = "Check the settings that use that name before you run 'rdmaname apply'."});
        return as_warnings(findings);
    }

    Paragraphs notes() const {
        std::vector<std::string> notes = roles_.guesses;
        std::vector<std::string> ambiguous;
        for (const auto& slot : present_)
            if (slot.rule && slot.rule->follows_gpus() && is_to_be_pinned(slot) && kept_name(slot).empty())
                ambiguous.push_back(slot.card().place());
        if (!ambiguous.empty())
            notes.push_back("The PCI tree does not tell the GPU of " + list_in_words(ambiguous) +
                            ", so any free number is offered below. Replace it with the number that such an adapter "
                            "has on a fully populated machine.");

        const auto places = mapped(roles_.rails, [](const ListedDevice* rail) { return rail->device.endpoint(); });
        const std::string doubt =
            roles_.pairing.is_paired() ? listing_.host.topology.doubt_about(places) : roles_.pairing.why_not();
        if (!doubt.empty() && listing_.host.topology.gpus.size() > 1 && roles_.rails.size() > 1 &&
            !have_rails_a_rule_to_stay())
            notes.push_back("Which GPU each rail serves is not known: " + doubt +
                            ". So each GPU gets all rails. If you know it, add the GPUs of each address to their rule, "
                            "as in serves=1,0,3,2 or serves=0-3,4-7.");
        if (contains(roles_.by_name, DeviceRole::eswitch, [](const auto& r) { return r.second; }) &&
            !contains(roles_.by_name, DeviceRole::rail, [](const auto& r) { return r.second; }))
            notes.push_back(switchdev_advice(false));

        return mapped(notes, [](const std::string& note) { return Paragraph{{note}}; });
    }

    const MachineType& type_;
    const Host host_;
    const Rules rules_;
    const Plan plan_;
    const std::vector<Slot> present_;
    const Listing listing_;
    bool keeps_names_;
    const std::set<std::string>& counted_;
    DeviceRoles roles_;
    GpuNames gpu_names_; // of the devices that the file's {gpu} rules name
};

} // namespace

Plan plan_first_boot(const Rules& rules, const Host& host) {
    const Record none;
    return make_plan(rules, host, &none, {}, {}, Mode::apply);
}

std::string nodes_in_words(const std::vector<std::string>& nodes) {
    constexpr std::size_t longest = 200;
    const std::string folded = printable(fold_names(nodes));
    return folded.size() <= longest ? folded : fmt::format("{} and {} more", quote(nodes.front()), nodes.size() - 1);
}

Starter starter_rules(const MachineType& type, const Rules& shipped, Pinning pinning,
                      const std::set<std::string>& counted) {
    return StarterWriter{type, shipped, pinning, counted}.write();
}

} // namespace rdmaname
