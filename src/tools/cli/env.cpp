#include "cli/operands.h"
#include "report/terminal.h"
#include "store/json.h"
#include "system/log.h"

namespace rdmaname {
namespace {

// Lists the names with commas. Given a map, it prints SGLang's JSON from each GPU's number to such a list.
std::string device_names_text(const Selection& selection, const GpuMap& map) {
    if (map.devices.empty())
        return selection.chosen.empty() ? "" : join(selection.devices(), ",") + "\n";
    Json by_number = Json::object();
    for (std::size_t gpu = 0; gpu < map.devices.size(); gpu++)
        by_number[std::to_string(gpu)] = join(selection.narrowed_to(map.devices[gpu].second).devices(), ",");
    return by_number.dump() + "\n";
}

Exit run_env(const Invocation& invocation) {
    const std::string format = invocation.value("format").value_or("shell");
    if (const std::vector<std::string> formats{"shell", "names", "sglang"}; !contains(formats, format))
        throw UsageError{"unknown format " + quote(format) + ". " + suggest(format, formats)};
    if (invocation.has("format") && invocation.has("json"))
        throw UsageError{"give either --format or --json."};
    JobSetup job = requested_job(invocation);
    const Selection& selection = job.selection;
    Environment& environment = job.environment;
    append(environment.warnings, job.faults);
    for (const auto& warning : environment.warnings)
        log_warning(warning);
    if (invocation.has("json"))
        print(environment_json(environment, selection));
    else
        print(format == "shell" ? export_lines(environment)
                                : device_names_text(selection, format == "sglang" ? job.gpu_map : GpuMap{}));
    if (!selection.chosen.empty())
        return invocation.has("strict") && !environment.warnings.empty() ? Exit::errors_found : Exit::fine;
    log_error(selection.why_empty);
    return Exit::errors_found;
}

} // namespace

Verb env_verb() {
    return {
        .name = "env",
        .operands = "[NAME-GLOB[:PORT]...]",
        .summary = "Print the export lines that make jobs use the job ports",
        .options = {for_option,
                    gpu_option,
                    rank_option,
                    {"format", "FORMAT", "shell (default), names with commas, or sglang for its map from GPU to names"},
                    json_option,
                    strict_option},
        .run = run_env,
        .starts_jobs = true};
}

} // namespace rdmaname
