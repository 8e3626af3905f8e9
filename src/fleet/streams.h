// Takes apart what pdsh, clush or `srun --label` have collected.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rdmaname {

// All that one node printed.
struct NodeOutput {
    std::string label; // a host, the number of a task, or empty for the lines that have none
    std::string host;  // of a task, where srun has said so
    std::vector<std::string_view> lines;

    std::string text() const;
};

// Nothing if no JSON has a label before it. What the tool itself says of a node counts as that node's output.
std::vector<NodeOutput> split_stream(std::string_view stream);

// The JSON documents in a text, whole or cut off, without the banners and complaints around them.
std::vector<std::string> find_documents(std::string_view text);

} // namespace rdmaname
