#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace rdmaname {

enum class Severity { warning, error };

constexpr std::string_view to_string(Severity severity) {
    return severity == Severity::error ? "error" : "warning";
}

// Something that a person should know. Codes are a stable interface, listed in rdmaname(8).
struct Finding {
    std::string code;
    Severity severity = Severity::error;
    std::string device; // empty if it concerns no single device
    std::string message;
    std::string hint;

    std::string str() const { return message + (hint.empty() ? "" : ". " + hint); }
    bool operator==(const Finding&) const = default;
};

using Findings = std::vector<Finding>;

inline std::size_t count(const Findings& findings, Severity severity) {
    return static_cast<std::size_t>(
        std::count_if(findings.begin(), findings.end(), [&](const Finding& f) { return f.severity == severity; }));
}

inline void append(Findings& findings, const Findings& more) {
    findings.insert(findings.end(), more.begin(), more.end());
}

} // namespace rdmaname
