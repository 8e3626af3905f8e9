// Whether a script renames RDMA devices. Nothing is run, so this goes by its words.
#pragma once

#include <initializer_list>
#include <string_view>

namespace rdmaname {

// Also for one command line. A command that has one of `signs` in it counts as a rename.
bool renames_rdma_devices(std::string_view script, std::initializer_list<std::string_view> signs = {});

} // namespace rdmaname
