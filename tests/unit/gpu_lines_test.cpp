// {gpu} lines over time, and what the verbs say of them.
#include "admin/advice.h"
#include "model/text.h"
#include "report/listing_file.h"
#include "report/plan_report.h"
#include "support/catch.h"
#include "support/server.h"
#include "system/sysfs.h"
#include "verdict/names.h"

namespace rdmaname::test {
namespace {

const std::string one_line = "mlx5_ib{gpu} driver=mlx5_core link=infiniband fabric\n";
const Names eight_rails{"mlx5_ib0", "mlx5_ib1", "mlx5_ib2", "mlx5_ib3", "mlx5_ib4", "mlx5_ib5", "mlx5_ib6", "mlx5_ib7"};

PciAddress at(const std::string& address) {
    return PciAddress::parse(address).value();
}

Names rails_of(const Node& node) {
    Names names = node.names();
    std::erase_if(names, [](const std::string& name) { return !name.starts_with("mlx5_ib"); });
    return names;
}

std::string first_finding(const Node& node) {
    return node.findings().at(0).str();
}

// As under Hyper-V: the cards, and three seconds later the GPUs one by one.
void boot_with_late_gpus(const Server& server, Node& node) {
    server.power_on(node, false);
    node.plug(server.cards());
    node.now += std::chrono::seconds{3};
    for (const auto& gpu : server.gpus()) {
        CHECK_FALSE(node.look().state.settling.done());
        node.host.topology.gpus.push_back(gpu);
        node.serve(std::chrono::seconds{1});
    }
}

} // namespace

TEST_CASE("a {gpu} line is inert with no GPU, and in a flat guest, which is told why") {
    Node node{one_line + "rest{n} link=infiniband"};
    const Server flat = Server::sample("kvm-flat-h200");
    flat.boot(node);
    CHECK(node.names().front() == "rest0");
    CHECK(node.verdict() == Names{"warning no-affinity"});
    CHECK_THAT(first_finding(node), mentions("all GPUs share the root bus"));
    node.host.topology.gpus.clear();
    CHECK(node.look().is_inapplicable(node.rules.list.front(), {}));
    node.accept();
    CHECK(node.verdict().empty());
}

TEST_CASE("a first boot says which GPU lacks its card, and records nothing of that line") {
    Node node{one_line + "rest{n} link=infiniband"};
    Server::sample("rccl-mi300x").without(at("64:00.0")).boot(node);
    CHECK_THAT(first_finding(node), mentions("mlx5_ib3 is missing: GPU 3 (0000:69:00.0) lacks an adapter"));
    CHECK(node.record.entries.empty());
    node.accept();
    CHECK(node.verdict() == Names{"error missing"});
    node.accept(Acceptance::waive);
    CHECK(node.verdict() == Names{"warning waived"});

    Server::sample("dgx-a100").without(at("0c:00.0")).boot(node = Node{one_line + "rest{n} link=infiniband"});
    CHECK_THAT(first_finding(node), mentions("mlx5_ib0 or mlx5_ib1 is missing"));
    node.serve();
    CHECK(DeviceName::is_kernel_name(node.names().front()));
    node.accept(Acceptance::waive);
    CHECK(node.verdict() == Names{"error missing"});
}

TEST_CASE("the loss of a GPU's card says nothing against the numbers of the next line") {
    const Server dgx = Server::sample("dgx-a100");
    const Server broken = dgx.without(at("4b:00.0"));
    Node node{one_line + "mlx5_store{n} kind=physical"};
    dgx.boot(node);
    broken.boot(node);
    CHECK(node.verdict() == Names{"error missing"});
    node.accept(Acceptance::waive);
    CHECK(node.verdict() == Names{"warning waived"});
}

TEST_CASE("beside a lost card, the recorded name tells the GPU that the tree no longer does") {
    const Server dgx = Server::sample("dgx-a100");
    const auto gpu_of_neighbour = [](const Node& node) {
        const Plan plan = node.look();
        const auto slot = std::ranges::find(plan.state.slots, "0000:54:00.0", &Slot::place);
        return slot == plan.state.slots.end() || slot->gpus.empty() ? std::nullopt : std::optional{slot->gpus.at(0)};
    };
    Node node{one_line};
    dgx.boot(node);
    dgx.without(at("4b:00.0")).boot(node);
    CHECK(gpu_of_neighbour(node) == 3U);
    node.accept(Acceptance::waive);
    CHECK(gpu_of_neighbour(node) == 3U);

    dgx.without(at("4b:00.0")).boot(node = Node{one_line});
    CHECK_FALSE(gpu_of_neighbour(node));
    CHECK_THAT(node.init().text, mentions("does not tell the GPU of 0000:54:00.0"));
}

TEST_CASE("a card whose driver failed keeps its place against its twin") {
    const Server dell = Server::sample("dell-xe9680-h200");
    Node node{"rail{gpu} link=ethernet"};
    dell.power_on(node);
    node.plug(dell.without(at("18:00.0")).cards());
    node.serve(settle_timeout);
    CHECK_FALSE(contains(node.names(), "rail0"));
    CHECK_THAT(first_finding(node), mentions("rail0 (0000:18:00.0) is missing"));
}

TEST_CASE("GPUs that come after the cards keep the names provisional, and are awaited at the next boot") {
    const Server ndv4 = Server::sample("azure-ndv4");
    Node node{one_line + "mlx5_an{n} link=ethernet optional"};
    boot_with_late_gpus(ndv4, node);
    node.serve();
    CHECK(rails_of(node) == eight_rails);
    CHECK(node.verdict().empty());
    boot_with_late_gpus(ndv4, node);
    CHECK(node.verdict().empty());

    node.host.topology.gpus.resize(4);
    CHECK_THAT(first_finding(node), mentions("this machine has 4 GPUs, and had 8"));
}

TEST_CASE("numbers that came from half the GPUs are taken back when the last GPU never comes") {
    Node node{one_line};
    boot_with_late_gpus(Server::sample("azure-ndv4").without(at("0001:00:00.0")), node);
    node.serve(settle_timeout);
    CHECK(rails_of(node).empty());
    CHECK_THAT(first_finding(node), mentions("a GPU is missing: this machine has 7 GPUs"));
}

TEST_CASE("a lost GPU is told by its recorded adapter") {
    Node node{one_line};
    const Server server = Server::sample("rccl-mi300x");
    server.boot(node);
    server.without(at("69:00.0")).boot(node);
    CHECK_THAT(first_finding(node), mentions("the GPU of mlx5_ib3 is missing"));
    node.accept(Acceptance::waive);
    server.without(at("69:00.0")).boot(node);
    CHECK(node.verdict() == Names{"warning waived"});
    server.boot(node);
    CHECK(node.verdict().empty());
    CHECK(node.record.waivers.empty());
}

TEST_CASE("a {gpu} line takes over from a count, by apply or by a reboot") {
    const Server b200 = Server::sample("dgx-b200");
    const std::string count = "mlx5_ib{n} link=infiniband";
    for (const bool by_apply : {true, false}) {
        Node node{count};
        b200.boot(node);
        node.rules = rules_of(one_line + count);
        if (by_apply)
            node.act(Mode::apply);
        else
            b200.boot(node);
        const Names names = node.names();
        CHECK(Names(names.begin() + 4, names.end()) == eight_rails);
        CHECK_FALSE(contains(node.verdict(), "error missing"));
        node.serve();
        b200.boot(node);
        CHECK(node.names() == names);
    }
}

TEST_CASE("cards that settled before any GPU came keep their names until apply") {
    Node node{one_line + "rest{n} link=infiniband"};
    const Server server = Server::sample("azure-gb300");
    server.power_on(node, false);
    node.plug(server.cards());
    node.serve();
    node.host.topology.gpus = server.gpus();
    node.serve();
    node.serve();
    CHECK(node.names().back() == "rest3");
    CHECK(node.verdict() == Names(4, "warning pending"));
    node.act(Mode::apply);
    CHECK(node.names().back() == "mlx5_ib3");
}

TEST_CASE("expect still counts when so many cards are lost that nothing pairs") {
    Server server = Server::sample("dgx-a100");
    for (const char* card : {"0c:00.0", "12:00.0", "4b:00.0", "54:00.0", "8d:00.0", "94:00.0"})
        server = server.without(at(card));
    Node node{"mlx5_ib{gpu} link=infiniband expect=8"};
    server.boot(node);
    CHECK_THAT(first_finding(node), mentions("6 devices for mlx5_ib{gpu} are missing"));
}

TEST_CASE("a record from a broken first boot is found out once the machine is whole") {
    const Server whole = Server::sample("rccl-mi300x");
    Node node{one_line};
    whole.without(at("0c:00.0")).without(at("15:00.0")).without(at("1e:00.0")).without(at("69:00.0")).boot(node);
    whole.boot(node);
    CHECK_THAT(first_finding(node),
               mentions("mlx5_ib4 is missing: the adapter for it at 0000:9a:00.0 has another name"));
    node.act(Mode::renumber);
    CHECK(node.names() == eight_rails);

    const Server dell = Server::sample("dell-xe9680-h200");
    node = Node{"rail{gpu} link=ethernet\nrest{n} link=ethernet"};
    dell.without(at("18:00.0")).boot(node);
    dell.boot(node);
    CHECK(contains(node.verdict(), "warning order"));
    CHECK_THAT(first_finding(node), mentions("would number rail{gpu} otherwise: rest5 would be rail0"));
}

TEST_CASE("a lone GPU has twins at every level, and a display adapter is not taken for a missing GPU") {
    Node node{one_line};
    Server::parse("0000:00:01.0/0000:01:00.0 0302 10de:2330 0\n0000:00:01.0/0000:02:00.0 0207 15b3:1021 0 link=ib\n"
                  "0000:40:01.0/0000:41:00.0 0207 15b3:101b 0 link=ib")
        .boot(node);
    CHECK_THAT(find_ambiguous_spares(node.look()).at(0).str(), mentions("add pci_id=15b3:1021"));

    Server::parse(source_file("tests/samples/trees/dgx-a100.txt") + "0000:f0:00.0 0300 1002:515e 0")
        .boot(node = Node{one_line});
    CHECK_THAT(first_finding(node), mentions("a GPU of another model, 0000:f0:00.0 (1002:515e), makes 9 GPUs"));
}

TEST_CASE("a line for another make of card is no warning, and init keeps a line's options") {
    Node node{"mlx5_ib{gpu} link=infiniband fabric altname\nroce{gpu}_{nth} link=ethernet"};
    Server::sample("dgx-a100").boot(node);
    CHECK(node.verdict().empty());
    CHECK_THAT(node.init(Pinning::present_names).text, mentions("expect=8 fabric altname\n"));
}

TEST_CASE("sysfs gives the GPUs of a tree, and nothing in a damaged one stops the walk") {
    const Tree tree{{"/sys/bus/pci/devices/0000:f1:00.0", "-> 0000:f1:00.0"},
                    {"/sys/bus/pci/devices/0000:f2:00.0/class", "0x030200"},
                    {"/sys/bus/pci/devices/10000:01:00.0/class", "0x030200"},
                    {"/sys/bus/pci/devices/10000:01:00.0/vendor", "0x10de"},
                    {"/sys/bus/pci/devices/0000:f3:00.4/class", "0x030200"},
                    {"/sys/bus/pci/devices/0000:f3:00.4/vendor", "0x10de"},
                    {"/sys/bus/pci/devices/0000:f3:00.4/physfn", "-> ../0000:07:00.0"}};
    const Server server = Server::sample("dgx-a100");
    server.write_sysfs(tree);
    const Topology found = read_pci_bus(tree.paths, {}, Gpus::read).topology;
    REQUIRE(found.gpus.size() == 9);
    CHECK(found.gpus[1].path == server.gpus()[1].path);
    CHECK(found.gpus[1].numa_node == 3U);
    CHECK(found.gpus[8].path == PciPath{at("10000:01:00.0")});
    CHECK(found.deviceless.size() == 12);
    CHECK(read_pci_bus(tree.paths, {}).topology.gpus.empty());
    CHECK(pci_path("/devices/LNXSYSTM:00/VMBUS:01/47505500-0001/pci0001:00/0001:00:00.0", at("0001:00:00.0")).size() ==
          1);
}

TEST_CASE("ten thousand functions are paired") {
    std::vector<PciEndpoint> gpus;
    std::vector<PciEndpoint> cards;
    for (std::uint32_t domain = 0; domain < 5000; domain++) {
        gpus.push_back({{domain, 2}, {{domain}, {domain, 2}}, "10de:2330", std::nullopt});
        cards.push_back({{domain, 1}, {{domain}, {domain, 1}}, "15b3:1021", std::nullopt});
    }
    CHECK(pair_with_gpus(gpus, cards, {}).seats.at({4999, 1}).number.gpu == 4999);
}

TEST_CASE("plan works from a listing, and says at which level it paired") {
    const Host host = read_listing(listing_json(Server::sample("dgx-a100").listing())).host_at_boot();
    const Rules rules = rules_of(one_line);
    const Record none;
    const Plan plan = make_plan(rules, host, &none, {}, {}, Mode::apply);
    PlanReport report = report_plan(plan, {}, {}, PlanReport::Stage::proposed);
    explain_plan(report, plan, rules, host);
    CHECK(report.devices.at(1).target == "mlx5_ib1");
    CHECK(report.devices.at(1).reasons.back() ==
          "it shares the root port 0000:00:01.0 with GPU 1 (0000:0f:00.0); address "
          "order broke the tie with the other adapters there");
}

TEST_CASE("init offers a {gpu} line where that is whole, and says what a machine lacks") {
    const auto init = [](const Server& server, bool keep_names = false) {
        Node node{""};
        server.boot(node);
        SiteFile starter = node.init(keep_names ? Pinning::present_names : Pinning::names_by_rules);
        const Names before = node.names();
        node.rules = rules_of(starter.text);
        node.act(Mode::apply);
        CHECK(node.verdict().empty());
        CHECK((node.names() == before) == keep_names);
        return starter;
    };
    const Server dgx = Server::sample("dgx-a100");
    CHECK_THAT(init(dgx).text, mentions("\nmlx5_ib{gpu} driver=mlx5_core link=infiniband gpus=8 expect=8 fabric\n"));
    CHECK_THAT(init(dgx, true).text, !mentions("{gpu}"));
    CHECK_THAT(init(Server::sample("kvm-flat-h200")).text, !mentions("{gpu}"));
    CHECK_THAT(init(Server::sample("oci-h100")).text,
               mentions("\nmlx5_roce{gpu}_{nth} driver=mlx5_core link=ethernet"));
    CHECK_THAT(init(Server::sample("dell-xe9680-h200")).text, mentions("\nmlx5_front{pos} pci=0000:1a:00.0,"));
    const SiteFile lacking = init(dgx.without(at("54:00.0")));
    CHECK_THAT(lacking.text,
               mentions("# Warning: an adapter seems to be missing: this machine has 7 adapters for 8 GPUs") &&
                   !mentions("{gpu}"));
    CHECK_THAT(init(dgx.without(at("47:00.0"))).findings.at(0).message, mentions("a GPU seems to be missing"));
}

} // namespace rdmaname::test
