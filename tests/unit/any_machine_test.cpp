// Machines that lack a rail for each GPU, or whose PCI tree tells nothing.
#include "model/text.h"
#include "support/catch.h"
#include "support/server_host.h"

#include <filesystem>

namespace rdmaname::test {
namespace {

const std::string flat_rails =
    "mlx5_ib{pos} pci=0d:00.0,0e:00.0,0f:00.0,10:00.0,11:00.0,12:00.0,13:00.0,14:00.0 expect=8 fabric";

std::string with_changed_line(const std::string& machine, const std::string& from, const std::string& to) {
    std::string text = source_file("tests/samples/trees/" + machine + ".txt");
    for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
    return text;
}

} // namespace

TEST_CASE("With just the cards that a {gpu} line expects, no GPU lacks one") {
    const std::string line = "mlx5_roce{gpu} pci_id=15b3:1021 fabric";
    ServerHost host{Server::real("hgx-h20-4nic"), line + "\nmlx5_front{n} kind=physical"};
    host.boot_without();
    CHECK_THAT(host.run("verify").out,
               mentions("GPU 1 (0000:3a:00.0) lacks an adapter") && mentions("add expect=4 to"));

    host.tree.put(local_rules_path, line + " expect=4\nmlx5_front{n} kind=physical");
    CHECK(host.codes_of("apply --strict") == "0");
    CHECK(host.codes_of("verify --strict") == "0");
    CHECK(host.ports_of("--gpu 2") == "mlx5_roce2:1");
    CHECK(host.ports_of("--gpu 5") == "mlx5_roce4:1,mlx5_roce6:1");

    const bool has_record = GENERATE(false, true);
    if (!has_record)
        host.forget_record();
    host.boot_without({GENERATE(0x4cU, 0x3aU)});
    CHECK(host.codes_of("verify") == "1 missing");
}

TEST_CASE("A single GPU is always paired, and other machines are told why theirs are not") {
    ServerHost spark{Server::real("dgx-spark"), "mlx5_roce{gpu}_{nth} link=ethernet fabric"};
    spark.boot_without();
    CHECK_THAT(spark.run("plan").out, mentions("per_gpu=2") && !mentions("virtual machine"));
    spark.tree.put(local_rules_path, "mlx5_roce{gpu}_{nth} link=ethernet per_gpu=2 fabric");
    CHECK(spark.codes_of("apply --strict") == "0");
    CHECK(spark.kernel.names() == Names{"mlx5_roce0_0", "mlx5_roce0_1", "mlx5_roce0_2", "mlx5_roce0_3"});

    ServerHost xeon{Server::real("xeon-2gpu-1hca"), gpu_rule};
    xeon.boot_without();
    CHECK_THAT(xeon.run("verify").out,
               mentions("all GPUs share the root port 0000:00:03.0") && !mentions("virtual machine"));
}

TEST_CASE("serves= says which GPUs each address serves, while the GPUs can be counted on") {
    ServerHost host{Server::real("kvm-flat-h200"), flat_rails + " serves=1,0,2-4,none,5,5,6,7"};
    host.boot_without();
    CHECK(host.codes_of("verify --strict") == "0");
    CHECK(host.ports_of("--gpu 0") == "mlx5_ib1:1");
    CHECK(host.ports_of("--gpu 3") == "mlx5_ib2:1");
    CHECK(host.ports_of("--gpu 5") == "mlx5_ib4:1,mlx5_ib5:1");
    CHECK_THAT(host.run("list --tree").out, mentions("mlx5_ib2 serves GPU 2, 3 and 4, by serves= in 50-local.rules:1"));
    CHECK_THAT(host.run("init").out, mentions(" serves=1,0,2-4,none,5,5,6,7"));

    host.boot_without({0x05});
    CHECK(host.codes_of("verify") == "0 no-affinity");
    CHECK(split(host.ports_of("--gpu 0"), ',').size() >= 8);
}

TEST_CASE("serves= beats the tree") {
    ServerHost host{singles_tree(2), "mlx5_ib{pos} pci=12:00.0,22:00.0 serves=1,0 fabric"};
    host.boot_without();
    CHECK(host.ports_of("--gpu 0") == "mlx5_ib1:1");
}

TEST_CASE("A wrong serves= is an error with its cause") {
    const auto error_in = [](const std::string& line) {
        return parse_rules({{{"f", line, ""}}, {}}).errors.at(0).message;
    };
    CHECK_THAT(error_in("a{pos} pci=1:0.0,2:0.0 serves=1"), mentions("has 1 value, and the list of addresses has 2"));
    CHECK_THAT(error_in("a{n} kind=* serves=1"), mentions("has no effect"));
    for (const std::string value : {"3-1", "x", "0-4000000000", "1-2-3", "-1"})
        CHECK_THAT(error_in("a{pos} pci=1:0.0 serves=" + value), mentions("is not a GPU's number"));
}

TEST_CASE("A card that is passed through keeps its slot, and is not missing") {
    const std::string tree = GENERATE(singles_tree(4), pairs_tree());
    const std::string rules =
        GENERATE(std::string{gpu_rule}, std::string{"mlx5_ib{gpu} link=infiniband expect=4 fabric"});
    ServerHost host{tree, rules};
    if (GENERATE(false, true))
        host.boot_without();

    ServerFunction& first = host.server.functions.front();
    first.card.reset();
    first.facts["driver"] = "vfio-pci";
    host.boot_without();
    CHECK(host.codes_of("verify --strict --fabric") == "0");
    CHECK(host.kernel.names() == Names{"mlx5_ib1", "mlx5_ib2", "mlx5_ib3"});
    CHECK(host.ports_of("--gpu 1") == "mlx5_ib1:1");
}

TEST_CASE("init marks only the ports that have a cable") {
    ServerHost spark{Server::parse(with_changed_line("dgx-spark", ".0 0200 15b3:1021 -1 link=eth",
                                                     ".0 0200 15b3:1021 -1 link=eth up=none"),
                                   ""),
                     ""};
    spark.boot_without();
    spark.tree.put(local_rules_path, spark.run("init").out);
    CHECK(spark.run("apply").status == 0);
    CHECK(spark.kernel.names() == Names{"mlx5_spare0", "mlx5_roce0", "mlx5_spare1", "mlx5_roce1"});
    CHECK(spark.run("verify --fabric").status == 0);
    CHECK(spark.ports_of("--gpu 0") == "mlx5_roce0:1,mlx5_roce1:1");

    ServerHost dgx{Server::parse(with_changed_line("dgx-b200", "want-gpu=3", "up=none"), ""), ""};
    dgx.boot_without();
    CHECK_THAT(dgx.run("init").out, mentions("0000:5e:00.0 should have a link") && mentions("expect=8 fabric"));
}

TEST_CASE("EFA devices are job ports, and init gives them stable names") {
    ServerHost host{Server::real("aws-p5en"), ""};
    host.boot_without();
    CHECK(split(host.ports_of(), ',').size() == 16);
    CHECK_THAT(host.run("init").out, mentions("\nefa{gpu}_{nth} driver=efa per_gpu=2 gpus=8 expect=16 fabric\n"));
    CHECK_THAT(host.run("init --keep-names").out, !mentions("\nkeep") && mentions("efa_{pos} pci="));
}

TEST_CASE("Four functions in one e-switch have four uplinks, and their VF is the rail") {
    const std::string fourth_down =
        with_changed_line("gb300-roce", "up=2,18,36,54,72 gids=none v3=a1", "up=2,18,54,72 gids=none v3=a1");
    ServerHost host{Server::parse(fourth_down, ""), ""};
    host.boot_without();
    CHECK_THAT(host.run("env").log, mentions("Add 'fabric' to the rule of its VFs") && !mentions("Make a VF"));
    CHECK_THAT(host.run("list --tree").out,
               mentions("0000:03:00.4  mlx5_2 serves GPU 1") && mentions("0007:01:00.0  mlx5_1\n"));

    host.tree.put(local_rules_path, host.run("init").out);
    CHECK(host.run("apply").status == 0);
    CHECK_THAT(host.run("list").out,
               mentions("active,down,active,active  rdma_p0_rail0,rdma_p1_rail0,rdma_p2_rail0,rdma_p3_rail0"));
    CHECK_THAT(host.run("verify --fabric").out,
               mentions("the uplink mlx5_pf1:36 (rdma_p1_rail0) has no link") &&
                   mentions("mlx5_pf1v0:1 (0000:03:00.4) is down\n  Bring its network interface up"));
    const auto named = host.run("env mlx5_pf1");
    CHECK_THAT(named.out, mentions("=mlx5_pf1:18,mlx5_pf1:36,mlx5_pf1:54,mlx5_pf1:72\n"));
    CHECK_THAT(named.log, mentions("switchdev mode"));
    CHECK_THAT(host.run("doctor").out,
               mentions("10 adapters") && mentions("in one e-switch with mlx5_pf1") && !mentions("bond"));
}

} // namespace rdmaname::test
