#include "verbs/survey.h"

#include "engine/inventory.h"
#include "store/fields.h"
#include "system/child.h"
#include "verbs/device_list.h"

#include <sys/prctl.h>

namespace rdmaname {

namespace {

using Reached = SurveyAnswer::Reached;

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

SurveyAnswer answer(const DeviceList& list, const SurveyQuestion& question) {
    ibv_device* device = list.find(question.name);
    if (!device)
        return {Reached::not_listed};
    const Context context{ibv_open_device(device)};
    if (!context)
        return {Reached::not_opened, errno};
    const int error = question.try_rc ? try_rc_queue_pair(context.get()) : 0;
    return {error == 0 ? Reached::all : Reached::no_rc, error};
}

} // namespace

Survey survey_devices(const std::vector<SurveyQuestion>& questions) {
    const auto work = [&](const Child::Tell& tell) {
        prctl(PR_SET_NAME, probe_process_name);
        const DeviceList list;
        for (const auto& question : questions) {
            const auto [reached, error] = answer(list, question);
            FieldWriter out;
            out.line("answer", reached, error);
            tell(out.finish());
        }
    };
    // Opening a device takes real firmware up to some tens of milliseconds, and there may be hundreds.
    Child child{work, std::chrono::seconds{10} + questions.size() * Time{250}};
    child.wait();

    Survey survey;
    FieldReader in{child.told()};
    for (const auto& question : questions) {
        if (!in.line()) {
            survey[question.name] = {Reached::no_answer};
            break;
        }
        unsigned reached = 0;
        unsigned error = 0;
        in(reached, error);
        survey[question.name] = {static_cast<Reached>(reached), static_cast<int>(error)};
    }
    return survey;
}

} // namespace rdmaname
