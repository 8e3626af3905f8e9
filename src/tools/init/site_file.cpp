#include "init/site_file.h"

#include "model/text.h"
#include "rules/parser.h"

#include <deque>
#include <span>

namespace rdmaname {
namespace {

using Variants = std::vector<const Starter*>;

// Leaves out the comments.
std::string rule_text_of(const Starter& starter) {
    std::string text;
    for (const auto& paragraph : starter.paragraphs)
        text += paragraph.line.empty() || paragraph.is_commented_out ? "" : paragraph.line + "\n";
    return text;
}

// Returns an empty text if the listing does not have the value.
std::string value_of(const Starter& starter, const std::string& key) {
    const Machine& machine = starter.type->listing.host.machine;
    if (key == "cpus")
        return machine.cpus ? std::to_string(*machine.cpus) : "";
    const auto found = machine.dmi.find(key.substr(key.find('.') + 1));
    return found == machine.dmi.end() ? "" : found->second;
}

struct FleetWriter {
    // Splits the variants by the first key in which they differ, until those that are left have the same rules. So no
    // two sections apply to one machine.
    void add(const Variants& variants, const std::string& conditions, std::span<const std::string> keys) {
        const auto is_like_first = [&](const Starter* v) {
            return rule_text_of(*v) == rule_text_of(*variants.front());
        };
        if (keys.empty() || std::ranges::all_of(variants, is_like_first))
            return add_section(variants, conditions);

        const std::string& key = keys.front();
        std::map<std::string, Variants> by_value;
        for (const Starter* variant : variants)
            by_value[lower(value_of(*variant, key))].push_back(variant);
        if (by_value.contains("") ? key == "cpus" || by_value.size() == 1 : by_value.size() == 1 && !conditions.empty())
            return add(variants, conditions, keys.subspan(1));
        for (const auto& [value, alike] : by_value)
            add(alike, conditions + exact_condition(key, value_of(*alike.front(), key)), keys.subspan(1));
    }

    // Whether a first boot of `variant` under the rules of `other` gives the same names and GPUs as under its own, and
    // misses nothing more.
    bool is_served_by(const Starter& variant, const Starter& other) const {
        const auto outcome_under = [&](const Starter& owner) {
            Rules rules = parse_rules({{{"the rules", rule_text_of(owner), ""}}, {}});
            append(rules.list, shipped.list);
            const Plan plan = plan_first_boot(rules, variant.type->listing.host_at_boot());
            std::vector<std::string> outcome{plan.awaits_anything() ? "" : "whole"};
            for (const auto& slot : plan.state.slots) {
                outcome.push_back(plan.target_of(slot.device) + (slot.rule && slot.rule->altname ? " altname" : ""));
                if (slot.rule && slot.card().pci)
                    append(outcome, numbers_as_text(slot.rule->gpus_served_at(*slot.card().pci)));
            }
            return outcome;
        };
        return rule_text_of(variant) == rule_text_of(other) || outcome_under(other) == outcome_under(variant);
    }

    // Takes the first variant's rules. Cards that others have in other slots are counted, if that serves more of them.
    Starter best_for(const Variants& variants) const {
        const Starter& first = *variants.front();
        std::set<std::string> moved;
        for (const Starter* variant : variants)
            for (const auto& own : first.type->listing.devices)
                if (!contains(variant->type->listing.devices, own.device.card.pci,
                              [](auto& l) { return l.device.card.pci; }))
                    moved.insert(own.device.card.pci_id);
        // A count could swap cards of one chip and link layer that have different boards.
        for (const auto& one : first.type->listing.devices)
            for (const auto& other : first.type->listing.devices)
                if (one.device.card.pci_id == other.device.card.pci_id &&
                    one.device.card.link == other.device.card.link &&
                    one.device.card.board_id != other.device.card.board_id)
                    moved.erase(one.device.card.pci_id);
        if (moved.empty() || pinning == Pinning::present_names)
            return first;
        const Starter counted = starter_rules(*first.type, shipped, pinning, moved);
        const auto served_by = [&](const Starter& owner) {
            return std::ranges::count_if(variants, [&](const Starter* v) { return is_served_by(*v, owner); });
        };
        return is_served_by(first, counted) && served_by(counted) > served_by(first) ? counted : first;
    }

    void add_section(const Variants& variants, const std::string& conditions) {
        const Starter best = best_for(variants);
        std::vector<std::string> nodes;
        Findings findings;
        for (const Starter* variant : variants) {
            const std::string its_nodes = nodes_in_words(variant->type->nodes);
            if (!is_served_by(*variant, best)) {
                findings.push_back(
                    {Code::indistinct, Severity::warning, "",
                     its_nodes + " cannot be told from " + nodes_in_words(best.type->nodes) +
                         " by DMI or by the number of CPUs, and has other adapters, GPUs or rules, so this "
                         "file is not right for it",
                     "If it is broken, fix it; 'rdmaname compare' shows what it lacks. If not, give "
                     "it a file of its own."});
                continue;
            }
            append(nodes, variant->type->nodes);
            for (const auto& finding : variant->findings)
                findings.emplace_back(finding).message.insert(0, has_many_nodes ? its_nodes + ": " : "");
        }
        append(file.findings, findings);

        const Listing& listing = best.type->listing;
        const std::string& machine = listing.machine_type;
        Paragraphs paragraphs{
            {{"== " + nodes_in_words(nodes) + (machine.empty() ? "" : " (" + printable(machine) + ")")}}};
        for (const auto& finding : findings)
            paragraphs.push_back({{"Warning: " + printable(finding.str())}});
        // Azure has sizes with and without RDMA that no condition tells apart, so a rule must allow for no card.
        constexpr std::string_view option = " expect=";
        for (const auto& paragraph : best.paragraphs) {
            std::string& line = paragraphs.emplace_back(paragraph).line;
            if (is_azure(listing.host.machine.dmi) && !conditions.empty() && has_text(line, option) &&
                !has_text(line, " expect=0"))
                line.insert(line.rfind(option) + option.size(), "0,");
        }
        file.text += render(paragraphs, conditions);
    }

    const Rules& shipped;
    Pinning pinning{};
    bool has_many_nodes = false;
    SiteFile file{
        "# Names for RDMA devices. Look them over, save this as /etc/rdmaname/rules.d/50-site.rules, and run\n"
        "# 'rdmaname plan'. See rdmaname.rules(5).\n",
        {}};
};

} // namespace

SiteFile write_site_file(const std::vector<MachineType>& types, const Rules& shipped, Pinning pinning) {
    std::deque<Starter> starters;
    Variants all;
    for (const auto& type : types)
        all.push_back(&starters.emplace_back(starter_rules(type, shipped, pinning)));
    // In a cloud all VM sizes have the same DMI.
    std::vector<std::string> keys{"cpus"};
    for (const std::string field : type_dmi_fields)
        keys.push_back("dmi." + field);
    std::swap(keys[0], keys[1]);

    FleetWriter writer{shipped, pinning, types.size() > 1 || types.front().nodes.size() > 1};
    if (const std::string product = value_of(starters[0], keys[0]);
        all.size() == 1 && !product.empty() && can_match_exactly(product))
        writer.file.text +=
            "#\n# If the image also boots on other types of machine, use 'rdmaname init --machine', or add to each "
            "rule:\n#  " +
            exact_condition(keys[0], product) + "\n";
    writer.add(all, "", keys);
    return writer.file;
}

} // namespace rdmaname
