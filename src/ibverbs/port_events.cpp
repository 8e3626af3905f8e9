#include "ibverbs/port_events.h"

#include "ibverbs/device_list.h"
#include "store/fields.h"
#include "system/device_queries.h"

#include <poll.h>
#include <sys/prctl.h>

namespace rdmaname {
namespace {

// Returns false if there is no such port.
bool report_port(ibv_context* context, unsigned number, FieldWriter& out) {
    ibv_port_attr port{};
    if (number > UINT8_MAX || ibv_query_port(context, static_cast<std::uint8_t>(number), &port) != 0)
        return false;
    const bool active = port.state == IBV_PORT_ACTIVE || port.state == IBV_PORT_ACTIVE_DEFER;
    out.line("port", std::string{ibv_get_device_name(context->device)}, number,
             active ? "active" : lower(ibv_port_state_str(port.state)));
    return true;
}

} // namespace

void follow_ports(const std::vector<std::string>& devices, const Child::Send& send) {
    prctl(PR_SET_NAME, DeviceQueries::process_name);
    const DeviceList list;
    std::vector<Context> contexts;
    std::vector<pollfd> sources;
    FieldWriter first;
    for (const auto& name : devices) {
        ibv_device* device = list.find(name);
        Context context{device ? ibv_open_device(device) : nullptr};
        if (!context)
            return;
        for (unsigned number = 1; report_port(context.get(), number, first);)
            number++;
        sources.push_back({context->async_fd, POLLIN, 0});
        contexts.push_back(std::move(context));
    }
    send(first.finish());

    while (poll(sources.data(), sources.size(), -1) > 0)
        for (std::size_t i = 0; i < sources.size(); i++) {
            ibv_async_event event{};
            if (sources[i].revents == 0)
                continue;
            if (ibv_get_async_event(contexts[i].get(), &event) != 0 || event.event_type == IBV_EVENT_DEVICE_FATAL)
                return;
            FieldWriter out;
            if ((event.event_type == IBV_EVENT_PORT_ACTIVE || event.event_type == IBV_EVENT_PORT_ERR) &&
                report_port(contexts[i].get(), static_cast<unsigned>(event.element.port_num), out))
                send(out.finish());
            ibv_ack_async_event(&event);
        }
}

void read_port_report(const std::string& line, PortStates& states) {
    std::string device;
    unsigned number = 0;
    FieldReader in{line};
    in.line();
    in(device, number);
    in(states[{device, number}]);
}

} // namespace rdmaname
