// Takes apart what pdsh, clush or `srun --label` have collected.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace rdmaname {

// What one node printed, up to the end of a document.
struct NodeOutput {
    std::string label; // a host, the number of a task, or empty for the lines that have none
    std::string host;  // of a task, where srun has said so
    std::string text;
};

// Hands each output over as soon as it is whole, and at the end those of the nodes that gave no whole one. What the
// tool itself says of a node counts as that node's. False, with nothing handed over, if it is no such stream.
bool split_stream(std::string_view stream, const std::function<void(const NodeOutput&)>& take);

// The JSON documents in a text, whole or cut off, without the banners and complaints around them.
std::vector<std::string> find_documents(std::string_view text);

} // namespace rdmaname
