#include "cli/operands.h"

#include "system/failure.h"
#include "system/files.h"

namespace rdmaname {
namespace {

std::vector<std::string> chosen_consumers(const Invocation& invocation) {
    std::vector<std::string> consumers;
    for (const auto& list : invocation.values("for"))
        for (const auto item : split(list, ',')) {
            std::string name = lower(item);
            std::erase_if(name, [](char c) { return c == ' ' || c == '-'; }); // "Open MPI"
            if (!contains(consumer_names(), name))
                throw UsageError{"unknown consumer " + quote(item) + ". " + suggest(name, consumer_names())};
            consumers.push_back(name);
        }
    return consumers.empty() ? default_consumers : consumers;
}

} // namespace

Paths chosen_paths(const Invocation& invocation) {
    auto root = invocation.value("root");
    if (!root)
        return invocation.paths;
    if (root->empty() || list_directory(*root).empty())
        throw Failure{quote(*root) + " is not the root directory of an image: it is absent, empty or no directory"};
    while (root->ends_with('/'))
        root->pop_back();
    return Paths::under(*root);
}

std::vector<std::string> machine_paths(const Invocation& invocation) {
    auto paths = invocation.values("machine");
    if (paths.empty() && !invocation.operands.empty())
        throw UsageError{"unexpected argument " + quote(invocation.operands.front()) + "."};
    append(paths, invocation.operands);
    return paths;
}

std::vector<std::string> listed_operands(const Invocation& invocation) {
    std::vector<std::string> items;
    for (const auto& operand : invocation.operands)
        for (const auto item : split_outside_brackets(operand, ','))
            items.emplace_back(item);
    return items;
}

std::vector<PortName> port_names(const Invocation& invocation) {
    std::vector<PortName> names;
    for (const auto& item : listed_operands(invocation)) {
        const auto name = PortName::parse(item);
        if (!name)
            throw UsageError{quote(item) + " is not NAME or NAME:PORT."};
        names.push_back(*name);
    }
    return names;
}

JobSetup requested_job(const Invocation& invocation) {
    const JobRequest request{chosen_consumers(invocation),
                             listed_operands(invocation),
                             invocation.value("gpu"),
                             invocation.has("rank"),
                             invocation.value("format") == "sglang",
                             own_variables()};
    if (request.gpu && request.by_rank)
        throw UsageError{"give either --gpu or --rank."};
    if ((request.gpu || request.by_rank) && (request.wants_gpu_map || contains(request.consumers, vllm_consumer)))
        throw UsageError{"vLLM and SGLang start their own workers, so their maps take neither --gpu nor --rank."};
    SystemAdapters adapters{invocation.paths, invocation.ask_verbs};
    return set_up_job(invocation.paths, invocation.kernel, adapters, request);
}

} // namespace rdmaname
