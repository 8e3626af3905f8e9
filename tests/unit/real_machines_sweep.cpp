// Whole verbs on a sysfs tree of each machine in tests/samples/trees.
#include "admin/apply.h"
#include "model/text.h"
#include "report/listing_file.h"
#include "store/json.h"
#include "support/catch.h"
#include "support/server_host.h"
#include "system/files.h"

#include <set>

namespace rdmaname::test {
namespace {

Names real_machine_names() {
    Names names;
    for (const auto& file : list_directory(SOURCE_DIR "/tests/samples/trees"))
        if (file.ends_with(".txt"))
            names.push_back(file.substr(0, file.rfind('.')));
    REQUIRE(names.size() >= 53);
    return names;
}

// Of the main device of each function.
std::map<PciAddress, std::string> listed_names(const Listing& listing) {
    std::map<PciAddress, std::string> names;
    for (const auto& listed : listing.devices)
        if (!listed.device.sub_device)
            names[listed.device.card.pci.value()] = listed.device.name;
    return names;
}

std::set<std::string> job_devices(ServerHost& host, const std::string& options = "") {
    std::set<std::string> names;
    const ParsedJson document = parse_json(host.run("env --json " + options).out);
    for (const auto& port : document.at("ports"))
        names.emplace(split(port.get_ref<const std::string&>(), ':').front());
    return names;
}

// In switchdev mode that is the VF.
bool is_labelled_rail(const ServerFunction& function) {
    return function.want.value_or("none") != "none" && function.fact("gids") != "none";
}

void check_job_ports(ServerHost& host, const std::map<PciAddress, std::string>& names) {
    const auto for_jobs = job_devices(host);
    std::map<std::string, std::set<std::string>> by_gpu;
    for (const auto& function : host.server.functions) {
        if (!function.want)
            continue;
        const std::string& name = names.at(function.endpoint.pci);
        CHECK(for_jobs.contains(name) == is_labelled_rail(function));
        if (is_labelled_rail(function))
            by_gpu[*function.want].insert(name);
    }
    for (const auto& [gpu, own] : by_gpu)
        CHECK(job_devices(host, "--gpu " + gpu) == own);
}

Plan first_boot_plan(const Rules& rules, Host host, std::optional<PciAddress> lost = std::nullopt) {
    const auto is_lost = [&](const auto& f) { return lost && on_one_card(f.pci, *lost); };
    std::erase_if(host.devices, [&](const Device& d) { return is_lost(d.endpoint()); });
    std::erase_if(host.deviceless, is_lost);
    std::erase_if(host.topology.deviceless, is_lost);
    std::erase_if(host.topology.gpus, is_lost);
    for (auto& device : host.devices)
        device.name = (is_bond_name(device.name) ? "mlx5_bond_" : "mlx5_") + std::to_string(device.index);
    const Record none;
    return make_plan(rules, host, &none, {}, {}, Mode::apply);
}

std::map<PciAddress, std::string> assigned_names(const Plan& plan) {
    std::map<PciAddress, std::string> names;
    for (const Slot* slot : plan.state.listed())
        if (slot->is_named_by_us())
            names[slot->device.card.pci.value()] = slot->assignment->name;
    return names;
}

Rules with_the_shipped_rules(const std::string& text) {
    return parse_rules({{{"50-site.rules", text, ""}}, {{"90-mlx5.rules", source_file("rules/90-mlx5.rules"), ""}}});
}

// `listing` is from before the rules. The shipped rules cannot see that a size's only card is absent, and MANA has
// none.
void check_each_loss(const Listing& listing, const std::string& text) {
    const Rules rules = with_the_shipped_rules(text);
    const Plan whole = first_boot_plan(rules, listing.host_at_boot());
    CHECK_FALSE(whole.awaits_anything());

    for (const Slot* slot : whole.state.listed())
        CHECK((slot->rule || slot->device.sub_device || slot->card().internal || slot->card().driver == "mana" ||
               slot->card().kind != Kind::physical));

    std::set<PciAddress> parts;
    for (const Slot* slot : whole.state.listed())
        if (!slot->device.sub_device && slot->rule && !slot->rule->optional && !slot->rule->shipped)
            parts.insert(slot->device.card.pci->first_function());
    for (const auto& gpu : whole.gpus)
        parts.insert(gpu.pci);
    for (const auto& part : parts) {
        CAPTURE(part.str());
        const Plan lacking = first_boot_plan(rules, listing.host_at_boot(), part);
        CHECK(lacking.awaits_anything());
        CHECK(std::ranges::includes(assigned_names(whole), assigned_names(lacking)));
    }
}

// Whether a GPU is known for each labelled card, and it is the labelled one.
bool pairs_as_labelled(const Server& server, const Plan& plan) {
    return std::ranges::all_of(server.functions, [&](const ServerFunction& function) {
        const auto slot = std::ranges::find_if(plan.state.slots, [&](const Slot& s) {
            return !s.gpu_name.empty() && s.card().pci == function.endpoint.pci;
        });
        if (!function.want || function.card->physfn)
            return true;
        return slot == plan.state.slots.end() ? function.want == "none"
                                              : contains(numbers_as_text(slot->gpus), *function.want);
    });
}

// It is right, or it says something. What it says must lead to a line that is right, which `init` has been shown to
// print.
void check_bare_line(const Server& server, const Listing& listing) {
    const auto rail =
        std::ranges::find_if(server.functions, [](const auto& f) { return f.want.value_or("none") != "none"; });
    if (rail == server.functions.end())
        return;
    const Card& card = rail->card.value();
    Inspection context;
    context.rules = std::make_shared<const Rules>(
        with_the_shipped_rules("mlx5_rail{gpu} driver=" + card.driver +
                               (card.link == Link::unknown ? "" : " link=" + std::string{to_string(card.link)})));
    context.host = listing.host_at_boot();
    context.plan = first_boot_plan(*context.rules, context.host);
    Findings findings = plan_findings(context);

    CHECK((pairs_as_labelled(server, context.plan) || !findings.empty()));
    if (!pairs_as_labelled(server, context.plan))
        CHECK(std::ranges::any_of(findings,
                                  [](const Finding& f) { return has_text(f.fix.advice, "'rdmaname init' prints"); }));
}

} // namespace

TEST_CASE("On each real machine the file from init is right, and under it each loss fails a first boot") {
    for (const auto& name : real_machine_names()) {
        ServerHost host{Server::real(name), ""};
        host.boot_without();
        const std::string json = host.run("list --json").out;
        const Listing listing = read_listing(json);
        const auto init = host.run("init --strict");
        CAPTURE(name, init.out);
        CHECK(init.log.empty());
        CHECK(init.status == 0);

        host.tree.put(local_rules_path, init.out);
        CHECK(host.codes_of("check --strict") == "0");
        CHECK(host.codes_of("apply --strict") == "0");
        CHECK(host.codes_of("verify --strict") == "0");
        // Its VFs are idle, with their interfaces down.
        CHECK((host.run("verify --fabric").status == 0) == (name != "gb300-roce"));
        const auto names = listed_names(read_listing(host.run("list --json").out));
        if (name == "oci-l40s" || name == "oci-optimized3")
            CHECK_THAT(init.out, mentions("Nothing tells the fabric from the front end") && !mentions(" fabric\n"));
        else if (name != "azure-mana")
            check_job_ports(host, names);
        check_each_loss(listing, init.out);
        check_bare_line(host.server, listing);

        host.tree.put("/listing.json", json);
        CHECK(host.run("init --machine " + host.tree.root + "/listing.json").out == init.out);

        // From the listing of before, and from that of now, it comes to the same names.
        for (const std::string& saved : {json, host.run("list --json").out}) {
            host.tree.put("/listing.json", saved);
            const std::string text = host.run("init --machine " + host.tree.root + "/listing.json").out;
            CAPTURE(text);
            CHECK(assigned_names(first_boot_plan(with_the_shipped_rules(text), listing.host_at_boot())) ==
                  assigned_names(first_boot_plan(with_the_shipped_rules(init.out), listing.host_at_boot())));
        }
    }
}

TEST_CASE("One file for all real machines gives each the names of its own file") {
    ModelHost head;
    head.tree.put(head.shipped_path, source_file("rules/90-mlx5.rules"));
    std::string stream;
    std::map<std::string, Listing> listings;
    for (const auto& name : real_machine_names()) {
        ServerHost host{Server::real(name), ""};
        if (!host.server.host.contains("product") && !host.server.host.contains("cpus"))
            host.tree.put("/sys/class/dmi/id/product_name", name == "dgx-1" ? "DGX [1], 'rev. A'" : name);
        if (name == "aws-b200-no-umad") // it is aws-p6-b200 with other modules
            continue;
        if (name == "gb300-roce")
            host.tree.put("/sys/class/dmi/id/board_name", "RoCE tray");
        host.boot_without();
        const std::string json = host.run("list --json").out;
        listings[name] = read_listing(json);
        head.tree.put("/own/" + name, json);
        for (const auto line : split(json, '\n'))
            stream += name + ": " + std::string{line} + "\n";
    }

    head.tree.put("/stream", stream);
    const auto fleet = head.run("init --strict --machine " + head.tree.root + "/stream");
    CAPTURE(fleet.out);
    REQUIRE(fleet.status == 0);
    head.tree.put("/50-site.rules", fleet.out);
    CHECK_THAT(head.run("check --strict " + head.tree.root + "/50-site.rules").out, mentions("0 errors, 0 warnings"));

    const Rules rules = with_the_shipped_rules(fleet.out);
    for (const auto& [name, listing] : listings) {
        CAPTURE(name);
        const Rules own = with_the_shipped_rules(head.run("init --machine " + head.tree.root + "/own/" + name).out);
        const Plan plan = first_boot_plan(rules, listing.host_at_boot());
        CHECK_FALSE(plan.awaits_anything());
        CHECK(assigned_names(plan) == assigned_names(first_boot_plan(own, listing.host_at_boot())));
    }

    const auto plan =
        head.run("plan --strict --rules " + head.tree.root + "/50-site.rules --machine " + head.tree.root + "/stream");
    CAPTURE(plan.out);
    CHECK(plan.status == 0);
    CHECK(std::ranges::count_if(split(plan.out, '\n'), [](auto line) { return line.starts_with("NAME "); }) ==
          std::ssize(listings));
}

} // namespace rdmaname::test
