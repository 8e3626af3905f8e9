#include "ports/probe.h"

#include "ports/sysfs_ports.h"
#include "store/fields.h"
#include "system/kernel.h"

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

ProbeResult open_and_query(const ProbeRequest& request) {
    static const DeviceList list;
    ibv_device* device = list.find(request.name);
    if (!device)
        return {Reached::not_listed};
    const Context context{open_patiently(device)};
    if (!context)
        return failed_at(Reached::not_opened, errno);

    if (request.port) {
        ibv_port_attr port{};
        if (const int error = *request.port > UINT8_MAX
                                  ? EINVAL
                                  : ibv_query_port(context.get(), static_cast<std::uint8_t>(*request.port), &port))
            return error == EINVAL ? ProbeResult{Reached::no_port} : failed_at(Reached::not_opened, error);
        if (port.state != IBV_PORT_ACTIVE)
            return {Reached::port_not_active, 0, std::min(static_cast<PortState>(port.state), PortState::unknown)};
    }
    const int error = request.try_rc ? try_rc_queue_pair(context.get()) : 0;
    return error == 0 ? ProbeResult{Reached::all} : failed_at(Reached::no_rc, error);
}

} // namespace

DeviceList::DeviceList() : list_{ibv_get_device_list(nullptr)} {}

ibv_device* DeviceList::find(const std::string& name) const {
    for (ibv_device** device = list_.get(); device && *device; device++)
        if (name == ibv_get_device_name(*device))
            return *device;
    return nullptr;
}

ProbeResult ask_libibverbs(const ProbeRequest& request) {
    // Ask sysfs before opening the device. A process that is stuck in open() cannot be killed, and 'openibd restart'
    // refuses while it lasts.
    const int error = ask_firmware(Paths{}, request.name);
    // Where there is no such device, libibverbs might load ib_core to say so.
    if (error == ENOENT)
        return {Reached::not_listed};
    const ProbeResult result = error != 0 ? failed_at(Reached::not_opened, error) : open_and_query(request);
    // Sysfs shows a device that is being removed until IPoIB has stopped, which can take seconds.
    const bool has_failed = result.reached == Reached::not_listed || result.reached == Reached::not_opened;
    return has_failed && !contains(NetlinkKernel{}.list(), request.name, &KernelDevice::name)
               ? ProbeResult{Reached::leaving}
               : result;
}

DeviceQueries start_probe(std::vector<ProbeRequest> requests, ProbeFunction ask) {
    const std::size_t count = requests.size();
    return {count,
            [requests = std::move(requests), ask = std::move(ask)](std::size_t position, const auto& /*progress*/) {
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
    return mapped(start_probe(requests, ask).wait(), probe_result);
}

} // namespace rdmaname
