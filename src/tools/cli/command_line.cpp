#include "cli/command_line.h"

#include "report/terminal.h"
#include "system/failure.h"
#include "system/log.h"
#include "system/machine.h"

#include <cstdio>

namespace rdmaname {
namespace {

struct VerbGroup {
    const char* heading;
    std::vector<Verb> verbs;
};

// The first verb of the first group is the default.
std::vector<VerbGroup> verb_groups() {
    return {{"Every day", {list_verb(), status_verb(), plan_verb(), apply_verb(), accept_verb()}},
            {"Writing rules", {init_verb(), import_verb(), check_verb()}},
            {"Checking a node or a fleet",
             {verify_verb(), wait_verb(), history_verb(), doctor_verb(), selftest_verb(), compare_verb()}},
            {"Running jobs", {exec_verb(), env_verb()}},
            {"Images and the service", {reset_verb(), watch_verb()}}};
}

std::string general_help() {
    std::string text = "Usage: rdmaname [VERB] [OPTION...]\n\nStable names for RDMA devices.\n";
    for (const auto& [heading, verbs] : verb_groups()) {
        text += fmt::format("\n{}:\n", heading);
        for (const auto& verb : verbs)
            text += fmt::format("  {:10}{}\n", verb.name, verb.summary);
    }
    return text + "\n'rdmaname VERB --help' shows the options of a verb, and 'rdmaname --version' the version.\n"
                  "Exit status: 0 fine, 1 errors found, 2 could not run, 3 refused because a device is in use.\n"
                  "exec gives its command's status, or 125 if it has not run it.\n"
                  "\nSee rdmaname(8), and rdmaname.findings(7) for the errors and warnings.\n";
}

// `failure` is the status to exit with if this throws.
Exit run(std::vector<std::string> arguments, const Platform& platform, Exit& failure) {
    std::vector<Verb> verbs;
    for (const auto& group : verb_groups())
        append(verbs, group.verbs);
    const std::string first = arguments.empty() ? "" : arguments.front();
    if (first == "--version") {
        print("rdmaname " RDMANAME_VERSION "\n");
        return Exit::fine;
    }
    if (first == "--help" || first == "-h" || first == "help") {
        arguments.erase(arguments.begin());
        print(!arguments.empty() ? verb_help(take_verb(verbs, arguments)) : general_help());
        return Exit::fine;
    }

    const Verb& verb = take_verb(verbs, arguments);
    if (verb.runs_command)
        failure = Exit::command_not_run;
    Invocation invocation = parse_arguments(verb, std::move(arguments), platform);
    if (invocation.has("help")) {
        print(verb_help(verb));
        return Exit::fine;
    }
    // A confined container may be refused the mount. A job must still start, but a check of the host must not pass on
    // less than the host knows.
    const Paths& paths = platform.paths;
    if (verb.starts_jobs || has_own_pid_namespace(paths) || is_out_of_udevs_reach(paths))
        if (const auto refusal = refusal_of_run_files(paths)) {
            log_warning(*refusal + "; going on without the host's state");
            invocation.paths = paths.without_run_files();
        }
    return verb.run(invocation);
}

} // namespace

Exit run_command_line(std::vector<std::string> arguments, const Platform& platform) {
    Exit failure = Exit::could_not_run;
    try {
        const Exit status = run(std::move(arguments), platform, failure);
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
            throw errno_failure(errno, "write to", "standard output");
        return status;
    } catch (const UsageError& error) {
        log_error(std::string{error.what()} + " See 'rdmaname --help'.");
    } catch (const std::exception& error) {
        log_error(error.what());
    }
    return failure;
}

} // namespace rdmaname
