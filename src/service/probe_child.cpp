#include "service/probe_child.h"

#include "store/fields.h"

namespace rdmaname {

namespace {

constexpr Time probe_limit = std::chrono::seconds{60};

std::string written(const Findings& findings) {
    FieldWriter out;
    for (const auto& f : findings)
        out.line("finding", f.code, f.severity, f.device, f.message, f.hint);
    return out.finish();
}

} // namespace

ProbeChild::ProbeChild(const Paths& paths, const std::vector<Trial>& trials)
    : child_{[&](const Child::Tell& tell) { tell(written(probe(paths, trials))); }, probe_limit} {}

std::optional<Findings> ProbeChild::result(Time now) {
    const auto end = child_.check(now);
    if (!end)
        return std::nullopt;
    if (end != Child::End::finished)
        return Findings{
            {"unusable", Severity::error, "",
             std::string{"libibverbs "} + (end == Child::End::hung ? "hung" : "crashed") + " while opening the devices",
             "Run 'rdmaname doctor', and look at dmesg."}};

    Findings findings;
    for (FieldReader in{child_.told()}; in.line();) {
        Finding& f = findings.emplace_back();
        in(f.code, f.severity, f.device, f.message, f.hint);
    }
    return findings;
}

} // namespace rdmaname
