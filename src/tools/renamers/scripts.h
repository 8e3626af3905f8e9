// Finds commands that rename an RDMA device in a udev rule, a unit or a script. Nothing is run; only the words count.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace rdmaname {

struct RenameCall {
    std::string subject; // "%k"
    std::string policy;  // of rdma_rename; NAME_FIXED for `rdma dev set`
    std::string name;

    bool renames() const { return policy != "NAME_KERNEL"; }
};

// One for each line, without comments. A continued line is joined to its last part, and leaves empty ones.
std::vector<std::string> logical_lines(std::string_view script);

// The simple commands of a command line, with those inside `sh -c` in place of the shell. Nothing is expanded.
std::vector<std::vector<std::string>> split_commands(std::string_view line);

// The calls anywhere in a command line, also behind `sudo`, `then` or `xargs`.
std::vector<RenameCall> find_rename_calls(std::string_view line);

// Whether the command line is exactly one such call, with at most `sleep` and the like beside it.
bool only_renames(std::string_view line);

struct RunPath {
    std::string path;
    std::string glob{}; // if the path is a directory, the files in it that are run

    auto operator<=>(const RunPath&) const = default;
};

// What a command line of a script in that directory may run or source.
std::vector<RunPath> paths_run_by(std::string_view line, std::string directory);

// Whether a script or a command line renames RDMA devices. A command that contains one of `signs` counts as a rename.
bool renames_rdma_devices(std::string_view script, std::initializer_list<std::string_view> signs = {});

} // namespace rdmaname
