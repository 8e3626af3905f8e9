#include "ibverbs/probe.h"

#include "ibverbs/device_list.h"
#include "store/fields.h"

#include <thread>

namespace rdmaname {
namespace {

using Reached = ProbeResult::Reached;

ProbeResult failed_at(Reached reached, int error) {
    return {reached, static_cast<unsigned>(error)};
}

// mlx5 says EAGAIN for a moment after the add event, and for good after a fatal error of the firmware.
ibv_context* open_patiently(ibv_device* device) {
    constexpr int attempts = 20;
    ibv_context* context = ibv_open_device(device);
    for (int attempt = 1; !context && errno == EAGAIN && attempt < attempts; attempt++) {
        std::this_thread::sleep_for(std::chrono::milliseconds{100});
        context = ibv_open_device(device);
    }
    return context;
}

// The errno, or 0.
int try_rc_queue_pair(ibv_context* context) {
    const Handle<ibv_pd, ibv_dealloc_pd> domain{ibv_alloc_pd(context)};
    if (!domain)
        return errno;
    const Handle<ibv_cq, ibv_destroy_cq> queue{ibv_create_cq(context, 2, nullptr, nullptr, 0)};
    if (!queue)
        return errno;
    ibv_qp_init_attr wanted{};
    wanted.send_cq = wanted.recv_cq = queue.get();
    wanted.cap = {1, 1, 1, 1, 0};
    wanted.qp_type = IBV_QPT_RC;
    const Handle<ibv_qp, ibv_destroy_qp> pair{ibv_create_qp(domain.get(), &wanted)};
    return pair ? 0 : errno;
}

} // namespace

ProbeResult ask_libibverbs(const ProbeRequest& request) {
    static const DeviceList list;
    ibv_device* device = list.find(request.name);
    if (!device)
        return {Reached::not_listed};
    const Context context{open_patiently(device)};
    if (!context)
        return failed_at(Reached::not_opened, errno);

    // Asked of every device, since only that reaches the firmware of some.
    ibv_port_attr port{};
    const unsigned number = request.port.value_or(1);
    if (const int error =
            number > UINT8_MAX ? EINVAL : ibv_query_port(context.get(), static_cast<std::uint8_t>(number), &port))
        return request.port && error == EINVAL ? ProbeResult{Reached::no_port} : failed_at(Reached::not_opened, error);
    if (request.port && port.state != IBV_PORT_ACTIVE)
        return {Reached::port_not_active, 0, lower(ibv_port_state_str(port.state))};
    const int error = request.try_rc ? try_rc_queue_pair(context.get()) : 0;
    return error == 0 ? ProbeResult{Reached::all} : failed_at(Reached::no_rc, error);
}

DeviceQueries start_probe(std::vector<ProbeRequest> requests, ProbeFunction ask) {
    const std::size_t count = requests.size();
    return {count, [requests = std::move(requests), ask = std::move(ask)](std::size_t position) {
                const auto [reached, error, port_state] = ask(requests[position]);
                FieldWriter out;
                out.line("result", reached, error, port_state);
                return out.finish();
            }};
}

ProbeResult probe_result(const std::optional<std::string>& answer) {
    if (!answer)
        return {Reached::no_answer};
    ProbeResult result;
    unsigned reached = 0;
    FieldReader in{*answer};
    in.line();
    in(reached, result.error, result.port_state);
    result.reached = static_cast<Reached>(reached);
    return result;
}

std::vector<ProbeResult> probe(const std::vector<ProbeRequest>& requests, const ProbeFunction& ask) {
    DeviceQueries queries = start_probe(requests, ask);
    std::vector<ProbeResult> results;
    std::ranges::transform(queries.wait(), std::back_inserter(results), probe_result);
    return results;
}

} // namespace rdmaname
