#include "cli/verb.h"
#include "support/catch.h"

using namespace rdmaname;

TEST_CASE("Options are read in either form, and may repeat") {
    const Invocation invocation = parse_arguments(plan_verb(), {"--rules", "a", "-v", "--rules=b", "--machine", "-"});
    CHECK(invocation.values("rules") == std::vector<std::string>{"a", "b"});
    CHECK(invocation.value("machine") == "-");
    CHECK(invocation.has("verbose"));
    CHECK_FALSE(invocation.has("json"));
}

TEST_CASE("Bad usage names the word, and the one that was meant") {
    CHECK_THROWS_WITH(parse_arguments(plan_verb(), {"--jsno"}), "unknown option '--jsno'. Did you mean '--json'?");
    CHECK_THROWS_WITH(parse_arguments(plan_verb(), {"-vx"}), mentions("unknown option '-x'"));
    CHECK_THROWS_WITH(parse_arguments(plan_verb(), {"--rules"}), "'--rules' needs a value.");
    CHECK_THROWS_WITH(parse_arguments(apply_verb(), {"now"}), "unexpected argument 'now'.");
}

TEST_CASE("Warnings fail only with --strict") {
    const Findings warning{{"order", Severity::warning, "", "", ""}};
    CHECK(parse_arguments(plan_verb(), {}).exit_for(warning) == Exit::fine);
    CHECK(parse_arguments(plan_verb(), {"--strict"}).exit_for(warning) == Exit::errors_found);
}
