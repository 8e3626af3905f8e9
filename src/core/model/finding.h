// Something that a person should know. Every verb, the service and the stored files use this one type.
#pragma once

#include "model/lists.h"

#include <optional>
#include <string>
#include <string_view>

namespace rdmaname {

// The codes of findings and of the journal's events. Users see them with "-" for "_". They are a stable interface,
// listed in rdmaname.findings(7) and rdmaname.service(8).
// clang-format off
#define RDMANAME_CODES(X) \
    /* verify */ \
    X(unsettled) X(missing) X(conflict) X(unnamed) X(misnamed) X(contested) X(unusable) X(rules) X(in_use) \
    X(pending) X(order) X(reassigned) X(name_changed) X(not_kept) X(record) X(disabled) \
    X(no_affinity) X(waived) X(altname) \
    /* plan and apply */ \
    X(internal) X(twin) X(names_none) X(near_miss) X(loses_name) X(may_shift) X(not_read) \
    /* check and import */ \
    X(rival) X(collision) X(never_matches) X(shadowed) X(name_too_long) X(name_prefix) X(kernel_name) \
    X(other_start) X(unreadable) X(untranslated) X(udev_mistake) \
    /* init */ \
    X(indistinct) \
    /* history */ \
    X(few_boots) \
    /* compare */ \
    X(other_card) X(other_name) X(other_link) X(other_pkey) X(other_rule) X(other_firmware) X(other_state) \
    X(other_gpu) X(other_subnet) X(slow_link) X(no_majority) X(no_listing) X(fewer_cards) X(no_peer) \
    /* doctor and selftest */ \
    X(no_adapter) X(no_driver) X(no_rdma_device) X(ofed_too_new) X(ofed_not_built) X(network_direct) X(no_module) \
    X(no_node) X(node_closed) X(no_provider) X(no_rc) X(port_down) X(no_subnet_manager) X(no_guid) X(no_gid) \
    X(partition) X(no_ipoib_address) X(duplicate_mac) X(memlock) X(stale_setting) X(no_peer_memory) X(selftest) \
    X(untested) \
    /* only in the history of boots under release 0.3.0 */ \
    X(partial) \
    /* events only */ \
    X(verdict) X(repaired) X(added) X(left) X(returned) X(replaced) X(moved) X(resized) X(applied) X(renamed) X(accepted) \
    X(failure) X(link_down) X(link_up)
// clang-format on

#define RDMANAME_ENUMERATOR(name) name,
enum class Code { none, RDMANAME_CODES(RDMANAME_ENUMERATOR) };
#undef RDMANAME_ENUMERATOR

std::string to_string(Code code);
std::optional<Code> parse_code(std::string_view text);

// Only `doctor` uses `note` and `unknown`, and such findings have no code.
enum class Severity { note, unknown, warning, error };

std::string to_string(Severity severity);

constexpr Severity error_if(bool condition) {
    return condition ? Severity::error : Severity::warning;
}

// What `doctor` checks, from the bottom up. Each layer needs those before it.
enum class Layer { none, hardware, driver, modules, nodes, provider, port, address, names, limits, settings };

std::string to_string(Layer layer);

// A command of ours that resolves a finding, with nothing to be done first.
enum class Remedy { accept, accept_force, waive_device, apply, renumber };

struct Fix {
    std::string advice;
    std::vector<std::string> commands; // shell lines; a word in capitals is for the reader to fill in
    bool as_root = true;
    std::vector<Remedy> remedies{}; // the commands that the advice offers

    Fix(const char* text = "") : advice{text} {}
    Fix(std::string text, std::vector<std::string> lines = {}, bool root = true)
        : advice{std::move(text)}, commands{std::move(lines)}, as_root{root} {}

    Fix(std::string text, Remedy remedy) : advice{std::move(text)}, remedies{remedy} {}

    // Appends the other's advice and remedies.
    void add(const Fix& other);
    // The advice and the commands on one line.
    std::string hint() const;

    bool operator==(const Fix&) const = default;
};

struct Finding {
    Code code = Code::none;
    Severity severity = Severity::error;
    std::string device{}; // empty if it concerns no single device
    std::string message{};
    Fix fix{};
    std::string why{}; // why it matters; only `doctor` and `selftest` set this and the layer
    Layer layer = Layer::none;

    bool is_fault() const { return severity >= Severity::warning; }
    // The message and the hint on one line.
    std::string str() const;

    bool operator==(const Finding&) const = default;
};

using Findings = std::vector<Finding>;

inline Finding note(std::string text) {
    return {.severity = Severity::note, .message = std::move(text)};
}

inline Finding unknown(std::string text) {
    return {.severity = Severity::unknown, .message = std::move(text)};
}

std::size_t count(const Findings& findings, Severity severity);
bool has_code(const Findings& findings, Code code);
Findings as_warnings(Findings findings);
// Severity::note if there is none.
Severity gravest(const Findings& findings);
// "ok", "unknown", "warning" or "error".
std::string verdict_word(const Findings& findings);

} // namespace rdmaname
