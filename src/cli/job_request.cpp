#include "cli/job_request.h"

#include "cli/operands.h"
#include "model/text.h"
#include "rules/syntax_error.h"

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
