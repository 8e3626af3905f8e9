// rdmaname-watch: the service, which `rdmaname watch` runs.

#include "report/log.h"
#include "service/loop.h"

#include <exception>

int main() {
    using namespace rdmaname;
    constexpr int could_not_run = 2;
    try {
        serve({});
        return 0;
    } catch (const std::exception& error) {
        log(Priority::error, error.what());
        return could_not_run;
    }
}
