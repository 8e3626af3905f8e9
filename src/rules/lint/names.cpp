#include "model/driver_table.h"
#include "model/text.h"
#include "rules/lint/lint.h"
#include "rules/lint/value_set.h"

namespace rdmaname {

namespace {

// The longest that the line is known to give. {pf} counts as a name of the usual kind.
std::string sample_name(const Rule& rule) {
    const unsigned expected = rule.expect.empty() ? 1 : rule.expect.back();
    const unsigned last = rule.start + std::max(expected, static_cast<unsigned>(rule.positions.size())) - 1;
    return rule.name.render({.n = last, .pos = last, .pf = "mlx5_ib0", .gpu = {0, rule.per_gpu - 1}});
}

bool other_vendor(const ValueSet& set) {
    const auto& ids = set.condition().globs();
    return set.condition().key() == "pci_id" && !set.condition().negated() &&
           std::ranges::none_of(ids,
                                [](const auto& id) { return id.starts_with("15b3") || has_wildcard(id.substr(0, 4)); });
}

bool may_be_mlx5(const std::vector<ValueSet>& line) {
    const bool hardware =
        !rules_out(line, "kind", "physical") || !rules_out(line, "kind", "vf") || !rules_out(line, "kind", "sf");
    return hardware && !rules_out(line, "driver", "mlx5_core") && std::ranges::none_of(line, other_vendor);
}

} // namespace

Findings find_troublesome_names(const Rule& rule) {
    if (rule.name.keeps())
        return {};
    Findings findings;
    const std::string name = sample_name(rule);
    const auto line = value_sets(rule);
    const auto warn = [&](Code code, const std::string& trouble, const std::string& hint) {
        findings.push_back({code, Severity::warning, "", rule.origin + ": " + name + " " + trouble, hint});
    };

    if (name.size() > 15)
        warn(Code::name_too_long,
             fmt::format("has {} bytes: UCX skips a device whose name has more than 15{}", name.size(),
                         (name.size() > 19 ? ", and libibumad (ibstat, opensm) one with more than 19" : "")),
             "Choose a shorter name.");
    if (DeviceName::is_kernel_name(name))
        warn(Code::kernel_name, "is a name that the kernel hands out, so another card may get it first",
             "Choose one of another shape, such as mlx5_ib0.");
    if (may_be_mlx5(line) && !name.starts_with("mlx5_") && !name.starts_with("mlx4_"))
        warn(Code::name_prefix,
             std::string{"does not start with mlx5_: on a ConnectX card mstflint refuses it"} +
                 (name.find("mlx5") == std::string::npos ? ", and NVSHMEM skips it" : ""),
             "Start the name with mlx5_, or say with driver= that the cards are of another make.");
    for (const auto& condition : rule.conditions)
        for (const auto& driver : condition.globs())
            if (condition.key() == "driver" && !condition.negated() && !needs_kernel_name(driver).empty())
                warn(Code::name_prefix, fmt::format("is for {}", needs_kernel_name(driver)), "Use 'keep' for it.");
    return findings;
}

} // namespace rdmaname
