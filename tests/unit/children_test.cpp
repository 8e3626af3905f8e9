// The children that ask the devices, and those that run other programs.
#include "model/text.h"
#include "support/catch.h"
#include "system/device_queries.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/process.h"

#include <sys/resource.h>
#include <thread>
#include <unistd.h>

namespace rdmaname::test {

TEST_CASE("Any number of hung devices are given up within ten seconds, and the others answer") {
    const std::size_t count = GENERATE(4U, 40U);
    DeviceQueries queries{count, [](std::size_t position) {
                              if (position % 4 != 3)
                                  pause();
                              return std::to_string(position) + "\n";
                          }};
    // The clock moves on only once the children have had the time to fall asleep, or to answer.
    Time now{};
    const auto answered = [&] {
        return static_cast<std::size_t>(
            std::ranges::count_if(queries.answers(), [](const auto& a) { return a.has_value(); }));
    };
    while (!queries.advance(now)) {
        if (now < std::chrono::seconds{1})
            for (int round = 0; round < 50; round++) {
                std::this_thread::sleep_for(std::chrono::milliseconds{10});
                queries.advance(now);
            }
        else if (answered() < count / 4 && queries.fds().size() > count - count / 4)
            continue;
        now = queries.deadline();
    }
    CHECK(now <= std::chrono::seconds{10});
    for (std::size_t position = 0; position < count; position++)
        CHECK(queries.answers()[position].value_or("") == (position % 4 == 3 ? std::to_string(position) + "\n" : ""));
}

TEST_CASE("A child keeps no capability but to lock memory, and can gain none") {
    DeviceQueries queries{1, [](std::size_t) {
                              const std::string status = read_attribute("/proc/self/status").value_or("");
                              std::string answer;
                              for (const auto line : split(status, '\n'))
                                  if (line.starts_with("CapPrm") || line.starts_with("NoNewPrivs"))
                                      answer += line;
                              return answer + "\n";
                          }};
    CHECK_THAT(queries.wait().front().value(), Catch::Matchers::Matches("CapPrm:\t0{12}[04]000NoNewPrivs:\t1\n"));
}

TEST_CASE("A child that cannot be started is tried again, and is not taken for a hung card") {
    DeviceQueries queries{2, [](std::size_t position) { return std::to_string(position) + "\n"; }};
    rlimit files{};
    REQUIRE(getrlimit(RLIMIT_NOFILE, &files) == 0);
    const rlimit none{0, files.rlim_max};
    bool has_failed = false;
    REQUIRE(setrlimit(RLIMIT_NOFILE, &none) == 0);
    try {
        queries.advance(Time{});
    } catch (const Failure&) {
        has_failed = true;
    }
    setrlimit(RLIMIT_NOFILE, &files);
    CHECK(has_failed);
    CHECK(queries.wait() == DeviceQueries::Answers{"0\n", "1\n"});
    CHECK(queries.deadline() == Time{});
}

TEST_CASE("A program that does not end is killed") {
    CHECK(run_program({"true"}));
    CHECK_FALSE(run_program({"false"}));
    CHECK_FALSE(run_program({"sleep", "3600"}));
}

} // namespace rdmaname::test
