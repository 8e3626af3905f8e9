#include "fuzz.h"
#include "report/listing_table.h"
#include "report/plan_report.h"
#include "store/listing_file.h"
#include "system/failure.h"

void rdmaname::fuzz(std::string_view bytes) {
    try {
        const Listing listing = parse_listing(bytes, "m");
        insist_printable(listing_table(listing));
        const Record none;
        const Plan plan = make_plan(usual_rules(), listing.host(), &none, {}, Time{0}, Mode::apply);
        insist_safe(plan);
        PlanReport report = report_plan(plan, {}, plan.conflicts, PlanReport::Stage::proposed);
        explain_plan(report, plan, usual_rules(), listing.host());
        insist_printable(plan_text(report) + format_json(plan_json(report)));
    } catch (const Failure& refusal) {
        insist_printable(refusal.what());
    }
}
