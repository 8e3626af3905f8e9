#include "daemon/metrics.h"

#include "daemon/journal.h"
#include "system/failure.h"
#include "system/files.h"

#include <cstdlib>

namespace rdmaname {
namespace {

// node_exporter drops the whole file for one byte that is not UTF-8.
std::string labels(std::initializer_list<std::pair<const char*, std::string_view>> pairs) {
    std::string text;
    for (const auto& [name, value] : pairs) {
        text += (text.empty() ? "{" : ",") + std::string{name} + "=\"";
        for (const char c : printable(value))
            text += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
        text += '"';
    }
    return text + "}";
}

// Values by their labels, so that no series is written twice.
using Samples = std::map<std::string, std::string>;

std::string family(const std::string& name, const char* help, const Samples& samples) {
    const std::string type = name.ends_with("_total") ? "counter" : "gauge";
    std::string text = "# HELP rdmaname_" + name + " " + help + "\n# TYPE rdmaname_" + name + " " + type + "\n";
    for (const auto& [which, value] : samples)
        text += "rdmaname_" + name + which + " " + value + "\n";
    return samples.empty() ? "" : text;
}

// Ethernet beside InfiniBand is left out: a cloud takes that card away at times.
std::string layout_labels(const State& state, const std::string& machine) {
    const auto is_infiniband = [](const Card& card) { return card.link == Link::infiniband && !card.internal; };
    std::vector<const Card*> cards;
    std::vector<const Device*> devices;
    for (const auto& slot : state.slots)
        if (!slot.is_absent() && slot.device.presence != Presence::lag_member)
            cards.push_back(&devices.emplace_back(&slot.device)->card);
        else if (slot.is_missing() && slot.remembered)
            cards.push_back(&slot.card());
    const bool any_infiniband = std::ranges::any_of(cards, [&](const Card* c) { return is_infiniband(*c); });
    const auto counts = [&](const Card& card) {
        return card.kind == Kind::physical && !card.internal && (is_infiniband(card) || !any_infiniband);
    };

    std::map<std::string, std::vector<std::string>> names_by_model;
    const auto model = [](const Card& card) { return card.board_id.empty() ? card.pci_id : card.board_id; };
    for (const Card* card : cards)
        if (counts(*card))
            names_by_model[model(*card)];
    for (const Device* device : devices)
        if (counts(device->card))
            names_by_model[model(device->card)].push_back(device->name);

    std::string hardware = machine;
    std::vector<std::string> names;
    for (const auto& [each, its_names] : names_by_model) {
        hardware += ", " + each;
        names.insert(names.end(), its_names.begin(), its_names.end());
    }
    return labels({{"hardware", hardware}, {"names", join(names, ",")}});
}

// The first candidate is the admin's link, which counts even if it leads nowhere. It is followed now, since it may lead
// elsewhere by the time that the file is to go.
std::string textfile_directory(const Paths& paths) {
    for (const auto each : split(RDMANAME_TEXTFILE_DIRS, ':'))
        if (const std::string directory = paths.root + std::string{each};
            exists(directory) || !read_link(directory).empty()) {
            const Handle<char, std::free> real{realpath(directory.c_str(), nullptr)};
            return is_mask("", directory) ? "" : real ? real.get() : directory;
        }
    return {};
}

} // namespace

std::string metrics_text(const Inspection& context, const Verdict& verdict, const Listing& listing,
                         const std::string& machine) {
    Samples verdicts;
    for (const char* word : {"ok", "warning", "error"})
        verdicts[labels({{"verdict", word}})] = verdict.word() == word ? "1" : "0";
    Samples findings;
    for (const auto& f : verdict.findings)
        findings[labels({{"code", to_string(f.code)}, {"severity", to_string(f.severity)}, {"device", f.device}})] =
            "1";
    Samples devices;
    for (const Slot* slot : context.listed()) {
        const Device& device = slot->device;
        devices[labels({{"device", device.name},
                        {"pci", device.card.pci ? device.card.pci->str() : ""},
                        {"board_id", device.card.board_id},
                        {"rule", slot->origin()}})] = "1";
    }
    Samples ports;
    Samples fabric_ports;
    Samples active;
    for (const auto& item : select_job_ports(listing).chosen) {
        const ListedDevice& listed = *listing.find(item.name);
        for (const auto& port : listed.details.ports) {
            if (!contains(item.ports, port.number))
                continue;
            const std::string which = labels({{"device", item.name}, {"port", std::to_string(port.number)}});
            ports[which] = "1";
            if (listed.on_fabric_rule)
                fabric_ports[which] = "1";
            if (port.has_state())
                active[which] = port.active() ? "1" : "0";
        }
    }
    Samples settling;
    if (const auto done = context.settled_after())
        settling[""] = std::to_string(std::chrono::duration<double>{*done}.count());

    Samples stable;
    if (verdict.stable_boots)
        stable[""] = std::to_string(*verdict.stable_boots);

    return family("verdict", "1 for the present verdict of rdmaname verify.", verdicts) +
           family("finding", "1 for each finding that stands.", findings) +
           family("repairs_total", "Renames by other programs that were undone in this boot.",
                  {{"", std::to_string(verdict.repairs)}}) +
           family("settled", "Whether the names are final.", {{"", verdict.settled ? "1" : "0"}}) +
           family("settle_seconds", "Time from the boot until the names first were final.", settling) +
           family("stable_boots", "For how many boots in a row the names have held.", stable) +
           family("device_info", "The adapter and the rule behind each device name.", devices) +
           family("job_port_info", "1 for each port that jobs are given.", ports) +
           family("fabric_port_info", "1 for each of those that a fabric rule asks for.", fabric_ports) +
           family("job_port_active", "Whether a port that jobs are given is active.", active) +
           family("layout_info", "The names of the fabric's adapters. Nodes of one hardware should agree.",
                  {{layout_labels(context.plan.state, machine), "1"}});
}

Textfile::Textfile(const Paths& paths) : path_{textfile_directory(paths)} {
    if (wanted())
        path_ += "/rdmaname.prom";
    withdraw();
}

Textfile::~Textfile() {
    withdraw();
}

bool Textfile::publish(const std::string& metrics) {
    try {
        replace_file(path_, metrics, Durability::memory);
        failure_.clear();
        return true;
    } catch (const Failure& failure) {
        withdraw();
        if (std::exchange(failure_, failure.what()) != failure.what())
            log_failure("no metrics: " + failure_);
        return false;
    }
}

void Textfile::withdraw() const {
    if (wanted())
        unlink(path_.c_str());
}

} // namespace rdmaname
