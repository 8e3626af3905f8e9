#include "doctor/selftest/endpoint.h"

#include <fmt/format.h>
#include <random>

namespace rdmaname {

namespace {

// The source gets a pattern of this transfer's own and the sink its opposite, so that no byte is right by chance.
std::vector<unsigned char> prepare_buffers(Endpoint& source, Endpoint& sink, unsigned seed) {
    std::minstd_rand random{seed};
    std::vector<unsigned char> pattern(Endpoint::message_size);
    for (std::size_t i = 0; i < pattern.size(); i++) {
        source.bytes()[i] = pattern[i] = static_cast<unsigned char>(random() >> 8);
        sink.bytes()[i] = static_cast<unsigned char>(~pattern[i]);
    }
    return pattern;
}

void compare_buffer(Endpoint& sink, const std::vector<unsigned char>& pattern) {
    const auto wrong = std::mismatch(pattern.begin(), pattern.end(), sink.bytes().begin()).first;
    if (wrong != pattern.end())
        throw StepFailure{EBADMSG, fmt::format("the data differ from byte {} on", wrong - pattern.begin())};
}

void send_message(Side from, Side to, std::size_t length) {
    to.endpoint.post_receive(to.pair);
    from.endpoint.post(from.pair, IBV_WR_SEND, length, to.endpoint);
    from.endpoint.complete();
    if (const std::size_t got = to.endpoint.complete(); got != length)
        throw StepFailure{EBADMSG, fmt::format("{} bytes came of {}", got, length)};
}

} // namespace

void exchange_data(Side client, Side server, const BeginStep& begin) {
    begin("send and receive");
    auto pattern = prepare_buffers(client.endpoint, server.endpoint, 1);
    send_message(client, server, pattern.size());
    compare_buffer(server.endpoint, pattern);

    begin("RDMA write");
    pattern = prepare_buffers(client.endpoint, server.endpoint, 2);
    client.endpoint.post(client.pair, IBV_WR_RDMA_WRITE, pattern.size(), server.endpoint);
    client.endpoint.complete();
    // A write may complete before its data are placed, but not after a message that follows it has arrived.
    send_message(client, server, 0);
    compare_buffer(server.endpoint, pattern);

    begin("RDMA read");
    pattern = prepare_buffers(server.endpoint, client.endpoint, 3);
    client.endpoint.post(client.pair, IBV_WR_RDMA_READ, pattern.size(), server.endpoint);
    client.endpoint.complete();
    compare_buffer(client.endpoint, pattern);
}

} // namespace rdmaname
