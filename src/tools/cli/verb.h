// What a verb is made of. Each is one file, and one row in command_line.cpp.
#pragma once

#include "monitor/inspection.h"
#include "ports/probe.h"

namespace rdmaname {

enum class Exit { fine = 0, errors_found = 1, could_not_run = 2, in_use = 3, command_not_run = 125 };

class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct Option {
    const char* name = nullptr;
    const char* value = nullptr; // what to call it in the help; null for a flag
    const char* help = nullptr;
    char letter = '\0';
};

constexpr Option json_option{"json", nullptr, "Print JSON"};
constexpr Option fabric_option{"fabric", nullptr, "Also fail unless every job port is active"};
constexpr Option strict_option{"strict", nullptr, "Fail on warnings too"};

// The system that a verb runs on. The unit tests replace each member with a model.
struct Platform {
    Kernel& kernel;
    Paths paths{};
    ProbeFunction ask_verbs = ask_libibverbs;
    bool is_root = false;
};

struct Invocation : Platform {
    std::multimap<std::string, std::string> options{};
    std::vector<std::string> operands{};
    std::vector<std::string> command{}; // what follows "--", for a verb that runs one

    bool has(const std::string& option) const { return options.contains(option); }
    std::vector<std::string> values(const std::string& option) const;
    // Returns the last value that was given.
    std::optional<std::string> value(const std::string& option) const;

    Exit exit_for(const Findings& findings) const;
};

struct Verb {
    std::string name;
    std::string operands; // as the help shows them; empty if it takes none
    std::string summary;
    std::vector<Option> options;
    Exit (*run)(const Invocation&);
    bool runs_command = false; // its own failures then need a status that commands do not use
    bool starts_jobs = false;  // so it goes on where the run files are refused
};

// Takes the verb out of the arguments, or gives the first verb if they have none. Options may come before it, as in
// "rdmaname --timeout 5 wait". Throws UsageError.
const Verb& take_verb(const std::vector<Verb>& verbs, std::vector<std::string>& arguments);

// `arguments` are those after the verb. --help is an option of every verb. Throws UsageError.
Invocation parse_arguments(const Verb& verb, std::vector<std::string> arguments, const Platform& platform);
std::string verb_help(const Verb& verb);

Verb list_verb();
Verb status_verb();
Verb plan_verb();
Verb apply_verb();
Verb verify_verb();
Verb history_verb();
Verb wait_verb();
Verb env_verb();
Verb exec_verb();
Verb accept_verb();
Verb reset_verb();
Verb check_verb();
Verb init_verb();
Verb import_verb();
Verb doctor_verb();
Verb selftest_verb();
Verb compare_verb();
Verb watch_verb();

// What several verbs make sure of before they start, or say at the end.

// Throws Failure.
void require_root(const Platform& platform, const std::string& verb);

// Reads the cards' VPDs, which no udev event may have done yet, for a verb that shows or plans names. It does nothing
// unless it runs as root on the host.
void read_vpds_if_root(const Platform& platform);

// Logs why the host has no devices, if it has none.
void explain_if_no_devices(const Host& host);

} // namespace rdmaname
