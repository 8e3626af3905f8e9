// Names after GPUs on real servers' trees and on generated ones, whole and less one part.
#include "admin/advice.h"
#include "model/text.h"
#include "support/catch.h"
#include "support/server.h"

#include <random>

namespace rdmaname::test {
namespace {

struct TreeCase {
    std::string tree;
    std::string conditions;
    bool has_ambiguous_spares = false;
};

const std::vector<TreeCase> tree_cases{{"amd-mi300x", "link=ethernet"},
                                       {"aws-p4d", "driver=efa"},
                                       {"aws-p5", "driver=efa per_gpu=4"},
                                       {"aws-p6-b200", "driver=efa"},
                                       {"azure-gb300", "link=infiniband"},
                                       {"azure-ndv4", "link=infiniband"},
                                       {"dell-xe9680-h200", "link=ethernet", true},
                                       {"dgx-a100", "link=infiniband"},
                                       {"dgx-b200", "link=infiniband"},
                                       {"lenovo-4xh100", "link=ethernet"},
                                       {"mi325x-pollara", "driver=ionic"},
                                       {"oci-gb200-cx7", "link=ethernet", true},
                                       {"oci-h100", "link=ethernet"},
                                       {"rccl-mi250", "link=ethernet"},
                                       {"rccl-mi300x", "link=infiniband"}};

using NamesByAddress = std::map<PciAddress, std::string>;

NamesByAddress names_by_address(const Node& node) {
    NamesByAddress names;
    for (const auto& device : node.host.devices)
        names[device.card.pci.value()] = device.name;
    return names;
}

bool fails(const Node& node) {
    return contains(node.verdict(), "error missing");
}

void check_wanted_gpus(const Server& server, const Node& node) {
    for (const auto& function : server.functions)
        if (function.want) {
            const std::string name = node.name_of(function.card.value());
            CHECK(name.substr(0, name.find('_')) == (function.want == "none" ? "mlx5" : "gpu" + *function.want));
        }
}

// Returns whether a spare has taken the lost card's place unseen.
bool check_loss(const Server& server, const Node& whole, const PciAddress& lost, unsigned seed) {
    const NamesByAddress right = names_by_address(whole);
    const bool matters = !right.contains(lost) || right.at(lost).starts_with("gpu");
    CAPTURE(lost.str(), seed);

    Node recorded = whole;
    server.without(lost).boot(recorded, seed);
    for (const auto& [address, name] : names_by_address(recorded))
        CHECK((name == right.at(address) || (name.starts_with("mlx5_") && right.at(address).starts_with("mlx5_"))));
    CHECK(fails(recorded) == (matters || right.at(lost).starts_with("rest")));

    Node fresh = whole;
    fresh.give_new_disk();
    server.without(lost).boot(fresh, seed);
    if (matters && !fails(fresh))
        return true;
    for (const auto& [address, name] : names_by_address(fresh))
        CHECK((!name.starts_with("gpu") || name == right.at(address)));
    CHECK(fails(fresh) == matters);
    return false;
}

std::size_t check_each_loss(const Server& server, const Node& whole, unsigned seed) {
    std::size_t unseen = 0;
    for (const auto& function : server.functions)
        if ((function.card || function.is_gpu()) && function.endpoint.pci.function == 0)
            unseen += check_loss(server, whole, function.endpoint.pci, seed++) ? 1U : 0U;
    return unseen;
}

struct GroupShape {
    unsigned gpus;
    unsigned per_gpu;
    std::vector<unsigned> wanted; // the GPU of each card of the group, in PCI order
};

const std::vector<GroupShape> group_shapes{
    {1, 1, {0}},          {1, 2, {0, 0}},       {2, 1, {0, 1}}, {2, 1, {0}},
    {2, 2, {0, 0, 1, 1}}, {4, 1, {0, 1, 2, 3}}, {4, 1, {0, 2}}, {4, 2, {0, 0, 1, 1, 2, 2, 3, 3}}};

// Groups of one shape at one level, with a storage card beside none of them.
std::string generated_tree(const GroupShape& shape, std::mt19937& random) {
    const auto pick = [&](std::initializer_list<unsigned> values) { return values.begin()[random() % values.size()]; };
    const unsigned level = pick({0, 1, 2});
    const unsigned gpus = shape.gpus;
    const unsigned groups = gpus == 2 ? pick({2, 4}) : gpus == 1 ? 4 : 2;
    const unsigned functions = pick({1, 2});

    std::string text = "00f0:00:01.0/00f0:01:00.0 0207 15b3:1021 9 link=ib want-gpu=none\n";
    for (unsigned group = 0; group < groups; group++) {
        std::vector<bool> is_gpu(gpus + shape.wanted.size());
        std::fill_n(is_gpu.begin(), gpus, true);
        std::shuffle(is_gpu.begin(), is_gpu.end(), random);
        for (unsigned slot = 0, card = 0; slot < is_gpu.size(); slot++) {
            const std::string domain = fmt::format("{:04x}", 1 + 16 * group + (level == 2 ? slot : 0));
            const std::string port = fmt::format("{}:00:{:02x}.0/", domain, level == 1 ? slot : 0);
            const std::string path = fmt::format(
                "{}{}{}:{:02x}:00.", port,
                (random() % 2 == 0 ? fmt::format("{}:{:02x}:00.0/", domain, 0x80 + slot) : ""), domain, 1 + slot);
            if (is_gpu[slot]) {
                text += fmt::format("{}0 0302 10de:2330 {}\n", path, group);
                continue;
            }
            for (unsigned function = 0; function < functions; function++)
                text += fmt::format("{}{} 0207 15b3:1021 {} link=ib want-gpu={}\n", path, function, group,
                                    group * gpus + shape.wanted.at(card));
            card++;
        }
    }
    return text;
}

} // namespace

TEST_CASE("each tree gets its wanted GPUs in any order, and the loss of any GPU or card is seen") {
    for (const auto& [tree, conditions, has_ambiguous_spares] : tree_cases) {
        CAPTURE(tree);
        const Server server = Server::sample(tree);
        Node node{"gpu{gpu}_{nth} fabric " + conditions};
        for (unsigned seed = 0; seed < 4; seed++) {
            node.give_new_disk();
            server.boot(node, seed);
            check_wanted_gpus(server, node);
            CHECK(node.verdict().empty());
        }
        CHECK(find_ambiguous_spares(node.look()).size() == (has_ambiguous_spares ? 1 : 0));
        // Four GPUs of each such server have a spare beside their card.
        CHECK(check_each_loss(server, node, 0) == (has_ambiguous_spares ? 4 : 0));
    }
}

TEST_CASE("spares that a later line names keep those names when a GPU or a card is lost") {
    for (const char* tree : {"dell-xe9680-h200", "oci-gb200-cx7"}) {
        const Server server = Server::sample(tree);
        Node node{"gpu{gpu} link=ethernet\nrest{n} link=ethernet"};
        server.boot(node);
        CHECK(check_each_loss(server, node, 1) == 4);
    }
}

TEST_CASE("the shipped line of the same pattern never gives a rail's name to another card") {
    for (const char* tree : {"dgx-a100", "rccl-mi300x"}) {
        const Server server = Server::sample(tree);
        Node whole{"mlx5_ib{gpu} link=infiniband fabric\n" + source_file("rules/90-mlx5.rules")};
        server.boot(whole);
        const NamesByAddress right = names_by_address(whole);
        for (const auto& lost : server.functions) {
            if (!lost.is_gpu() && lost.want.value_or("none") == "none")
                continue;
            for (const Record& record : {whole.record, Record{}}) {
                CAPTURE(tree, lost.endpoint.pci.str(), record.entries.size());
                Node node = whole;
                if (record.entries.empty())
                    node.give_new_disk();
                server.without(lost.endpoint.pci).boot(node);
                CHECK(fails(node));
                for (const auto& [address, name] : names_by_address(node))
                    CHECK((name == right.at(address) || DeviceName::is_kernel_name(name)));
            }
        }
    }
}

TEST_CASE("generated trees get their GPUs, and no loss gives a wrong number or passes") {
    for (unsigned seed = 0; seed < 12; seed++) {
        std::mt19937 random{seed};
        const GroupShape& shape = group_shapes.at(seed % group_shapes.size());
        const std::string text = generated_tree(shape, random);
        CAPTURE(seed, text);
        const Server server = Server::parse(text);
        Node node{fmt::format("gpu{{gpu}}_{{nth}} link=infiniband per_gpu={} fabric", shape.per_gpu)};
        server.boot(node, seed);
        check_wanted_gpus(server, node);
        CHECK(node.verdict().empty());
        CHECK(check_each_loss(server, node, seed) == 0);
    }
}

} // namespace rdmaname::test
