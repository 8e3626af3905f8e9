#include "loopback/loopback.h"

#include "loopback/connections.h"
#include "store/fields.h"
#include "system/child.h"

namespace rdmaname {

namespace {

using End = LoopbackResult::End;

// The whole result so far is told at each step, and the last counts.
void loop_and_tell(const Loopback& loopback, const Child::Tell& tell) {
    LoopbackResult result;
    const auto tell_result = [&] {
        FieldWriter out;
        out.line("result", result.end, result.by_address, result.step, result.error, result.detail);
        tell(out.finish());
    };
    const BeginStep begin = [&](const char* step) {
        result.step = step;
        tell_result();
    };

    try {
        result.by_address = !loopback.address.empty();
        const auto other = result.by_address ? loop_by_address(loopback, begin) : std::nullopt;
        if (other && !loopback.can_connect_directly) {
            result.end = End::out_of_reach;
            result.detail = "its address leads to " + printable(*other) + ", and iWARP connects in no other way";
            return tell_result();
        }
        if (other || !result.by_address) {
            result.by_address = false;
            loop_directly(loopback, begin);
        }
        result.end = End::passed;
    } catch (const StepFailure& failure) {
        result.error = failure.error();
        result.detail = failure.what();
    }
    tell_result();
}

} // namespace

LoopbackResult run_loopback(const Loopback& loopback) {
    Child child{[&](const Child::Tell& tell) { loop_and_tell(loopback, tell); }, std::chrono::minutes{1}};
    const Child::End end = child.wait();

    LoopbackResult result;
    for (FieldReader in{child.told()}; in.line();) {
        unsigned how = 0;
        unsigned error = 0;
        in(how, result.by_address, result.step, error, result.detail);
        result.end = static_cast<End>(how);
        result.error = static_cast<int>(error);
    }
    if (end != Child::End::finished) {
        result.end = End::failed;
        result.error = end == Child::End::hung ? ETIMEDOUT : ECHILD;
        result.detail = end == Child::End::hung ? "the call did not return" : "the process crashed";
    }
    return result;
}

} // namespace rdmaname
