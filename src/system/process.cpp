#include "system/process.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace rdmaname {

bool run_program(std::vector<std::string> arguments) {
    std::vector<char*> argv;
    argv.reserve(arguments.size() + 1);
    for (auto& argument : arguments)
        argv.push_back(argument.data());
    argv.push_back(nullptr);

    pid_t child = 0;
    int status = 0;
    return posix_spawnp(&child, argv.front(), nullptr, nullptr, argv.data(), environ) == 0 &&
           waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

} // namespace rdmaname
