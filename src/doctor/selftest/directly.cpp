// Two queue pairs that are told of each other by hand, as MPI does it. This needs no IP address.

#include "doctor/selftest/connections.h"
#include "doctor/selftest/endpoint.h"
#include "ibverbs/device_list.h"

#include <endian.h>

namespace rdmaname {

namespace {

using QueuePair = Handle<ibv_qp, ibv_destroy_qp>;

struct Path {
    ibv_ah_attr to_self{};
    ibv_mtu mtu = IBV_MTU_256;
    std::uint16_t pkey_slot = 0;
};

Path path_of(ibv_context* context, const Loopback& loopback) {
    const auto number = static_cast<std::uint8_t>(loopback.port);
    ibv_port_attr port{};
    done(ibv_query_port(context, number, &port));
    if (port.state != IBV_PORT_ACTIVE && port.state != IBV_PORT_ACTIVE_DEFER)
        throw StepFailure{ENETDOWN, std::string{"the port is in state "} + ibv_port_state_str(port.state)};

    Path path;
    path.mtu = port.active_mtu;
    path.to_self.port_num = number;
    path.to_self.dlid = port.lid;
    // On Azure the tenant's key may be in either slot, and the other is a limited member's.
    if (loopback.pkey)
        path.pkey_slot =
            static_cast<std::uint16_t>(std::max(0, ibv_get_pkey_index(context, number, htobe16(loopback.pkey->value))));
    if (port.link_layer == IBV_LINK_LAYER_ETHERNET || (port.flags & IBV_QPF_GRH_REQUIRED) != 0) {
        path.to_self.is_global = 1;
        path.to_self.grh.sgid_index = static_cast<std::uint8_t>(loopback.gid_slot);
        path.to_self.grh.hop_limit = 1;
        done(ibv_query_gid(context, number, path.to_self.grh.sgid_index, &path.to_self.grh.dgid));
    }
    return path;
}

QueuePair new_queue_pair(const Endpoint& endpoint) {
    ibv_qp_init_attr wanted = endpoint.queue_pair_wanted();
    return QueuePair{made(ibv_create_qp(endpoint.domain(), &wanted))};
}

void connect_pair(ibv_qp* pair, const ibv_qp* peer, const Path& path) {
    ibv_qp_attr a{};
    a.qp_state = IBV_QPS_INIT;
    a.pkey_index = path.pkey_slot;
    a.port_num = path.to_self.port_num;
    a.qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
    done(ibv_modify_qp(pair, &a, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));

    a.qp_state = IBV_QPS_RTR;
    a.ah_attr = path.to_self;
    a.path_mtu = path.mtu;
    a.dest_qp_num = peer->qp_num;
    a.max_dest_rd_atomic = 1;
    a.min_rnr_timer = 12; // 0.64 ms
    done(ibv_modify_qp(pair, &a,
                       IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                           IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));

    a.qp_state = IBV_QPS_RTS;
    a.timeout = 16;                // 0.27 s
    a.retry_cnt = a.rnr_retry = 6; // 7 would be for ever
    a.max_rd_atomic = 1;
    done(ibv_modify_qp(pair, &a,
                       IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
                           IBV_QP_MAX_QP_RD_ATOMIC));
}

} // namespace

void loop_directly(const Loopback& loopback, const BeginStep& begin) {
    begin("open the device");
    const DeviceList list;
    ibv_device* device = list.find(loopback.device);
    if (!device)
        throw StepFailure{ENODEV, "libibverbs does not list it"};
    const Context context{made(ibv_open_device(device))};
    begin("query the port");
    const Path path = path_of(context.get(), loopback);
    if (!loopback.can_connect_directly)
        throw StepFailure{EADDRNOTAVAIL, "iWARP connects only by IP address, and its interface has none"};

    Endpoint client{context.get(), begin};
    Endpoint server{context.get(), begin};
    begin("create a queue pair");
    const QueuePair client_pair = new_queue_pair(client);
    const QueuePair server_pair = new_queue_pair(server);
    begin("connect");
    connect_pair(client_pair.get(), server_pair.get(), path);
    connect_pair(server_pair.get(), client_pair.get(), path);
    exchange_data({client, client_pair.get()}, {server, server_pair.get()}, begin);
    begin("disconnect");
}

} // namespace rdmaname
