#include "report/starter.h"

#include "model/text.h"

#include <utility>

namespace rdmaname {

namespace {

struct Pin {
    std::string stem;
    std::optional<unsigned> number;
    const Device* device = nullptr;
    bool alone = false; // on its PCI function, so that the address tells it

    std::string name() const { return stem + (number ? std::to_string(*number) : ""); }
};

// Their libraries look for the kernel's name.
bool needs_kernel_name(const Card& card) {
    return card.driver == "hfi1" || card.driver == "efa";
}

std::string offered_stem(const Card& card) {
    const std::string family = card.driver.substr(0, card.driver.find('_'));
    const std::string stem = family + (card.link == Link::infiniband ? "_ib" : "_eth");
    return DeviceName::problem(stem) ? "rdma_dev" : stem;
}

Pin pin_of(const std::string& name, const Device& device) {
    const auto [stem, digits] = split_number(name);
    const auto number = parse_number<std::uint16_t>(digits);
    if (number && std::to_string(*number) == digits)
        return {stem, *number, &device};
    return {name, std::nullopt, &device};
}

std::vector<Pin> pins_of(const Plan& plan) {
    std::map<std::string, unsigned> next_number; // past the highest: a gap may be the name of an absent card
    std::map<std::optional<PciAddress>, unsigned> on_function;
    for (const DeviceState* each : plan.state.all()) {
        const DeviceState& tracked = *each;
        if (const Pin pin = pin_of(tracked.assignment ? tracked.assignment->name : "", tracked.device); pin.number)
            next_number[pin.stem] = std::max(next_number[pin.stem], *pin.number + 1);
        on_function[tracked.device.card.pci] +=
            tracked.device.card.kind == Kind::physical && !tracked.device.sub_device ? 1 : 0;
    }

    std::vector<Pin> pins;
    for (const DeviceState* tracked : plan.state.all()) {
        const Device& device = tracked->device;
        const auto& assignment = tracked->assignment;
        // An internal function that has a name keeps it, and any other is left out.
        if (device.card.kind != Kind::physical || device.sub_device || (device.card.internal && !assignment) ||
            (device.presence == Presence::merged && !assignment) ||
            (assignment ? !assignment->required || assignment->keeps() : needs_kernel_name(device.card)))
            continue;
        const std::string stem = offered_stem(device.card);
        Pin pin = assignment ? pin_of(assignment->name, device) : Pin{stem, next_number[stem]++, &device};
        pin.alone = device.card.pci && on_function[device.card.pci] == 1;
        pins.push_back(pin);
    }
    std::sort(pins.begin(), pins.end(),
              [](const Pin& a, const Pin& b) { return std::tie(a.stem, a.number) < std::tie(b.stem, b.number); });
    return pins;
}

// Pins whose numbers follow one another make one line.
std::string run_lines(const std::vector<Pin>& run) {
    std::string text = "\n";
    std::vector<std::string> addresses;
    for (const auto& pin : run) {
        const Card& card = pin.device->card;
        text +=
            "# " + pin.name() + ": " + card.place() + ", " + std::string{to_string(card.link)} +
            (card.board_id.empty() ? "" : ", " + card.board_id) +
            (pin.device->name == pin.name() || pin.device->name.empty() ? "" : ", now " + printable(pin.device->name)) +
            "\n";
        addresses.push_back(card.place());
    }
    const Pin& first = run.front();
    text += run.size() > 1 ? first.stem + "{pos}" : first.name();
    text += first.alone ? " pci=" + join(addresses, ",") : " guid=" + first.device->card.guid.str();
    if (const std::string& driver = first.device->card.driver; !driver.empty())
        text += " driver=" + spell_value(driver);
    const auto has_own_device = [](const Pin& pin) { return pin.device->presence != Presence::merged; };
    text += " kind=physical";
    if (const auto expected = std::ranges::count_if(run, has_own_device); expected > 0)
        text += " expect=" + std::to_string(expected);
    return text + (run.size() > 1 && first.number != 0U ? " start=" + std::to_string(*first.number) : "") + "\n";
}

std::string pinned_lines(const std::vector<Pin>& pins) {
    std::string text;
    std::vector<Pin> run;
    for (const auto& pin : pins) {
        const auto follows = [&](const Pin& last) {
            return last.alone && pin.alone && last.stem == pin.stem && last.number && pin.number == *last.number + 1 &&
                   last.device->card.driver == pin.device->card.driver;
        };
        if (!run.empty() && !follows(run.back()))
            text += run_lines(std::exchange(run, {}));
        run.push_back(pin);
    }
    return run.empty() ? text : text + run_lines(run);
}

std::string unpinned_lines(const Plan& plan) {
    std::set<const Rule*> carried; // in the order of the rules
    std::map<std::string, unsigned> kept;
    bool unnamed_vfs = false;
    for (std::size_t d = 0; d < plan.matches.size(); d++) {
        const DeviceState& tracked = plan.state.devices[d];
        const Card& card = tracked.device.card;
        if (tracked.assignment && plan.matches[d] && (!tracked.assignment->required || tracked.assignment->keeps()))
            carried.insert(plan.matches[d]);
        else if (!tracked.assignment && card.kind == Kind::physical && needs_kernel_name(card))
            kept[card.driver]++;
        unnamed_vfs = unnamed_vfs || (!tracked.assignment && card.kind == Kind::vf);
    }

    std::string text;
    for (const Rule* rule : carried)
        text += "\n# As in " + rule->origin + ". These devices are not pinned to an address.\n" + rule->str() + "\n";
    for (const auto& [driver, count] : kept)
        text += "\n# The libraries for these look for the kernel's names.\nkeep driver=" + driver +
                " kind=physical expect=" + std::to_string(count) + "\n";
    if (std::ranges::any_of(plan.state.devices, [](const auto& t) { return t.device.card.internal && !t.assignment; }))
        text += "\n# The internal functions, which lead only to this machine's NVSwitches, are left out.\n";
    return text + (unnamed_vfs ? "\n# To name VFs after their parent:\n#{pf}v{vf} kind=vf\n" : "");
}

} // namespace

std::string starter_rules(const Plan& plan, const Dmi& dmi) {
    std::string text = "# Pins this machine's RDMA devices to their PCI addresses. Edit the names, save this as\n"
                       "# /etc/rdmaname/rules.d/50-site.rules, and run 'rdmaname plan'. See rdmaname.rules(5).\n";
    if (const auto product = dmi.find("product_name"); product != dmi.end() && !product->second.empty())
        text += "#\n# If the image also boots on other types of machine, add to each line:\n#   dmi.product_name=" +
                spell_value(printable(product->second)) + "\n";
    return text + pinned_lines(pins_of(plan)) + unpinned_lines(plan);
}

} // namespace rdmaname
