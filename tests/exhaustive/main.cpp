// See "The exhaustive test" in docs/testing.md.
#include "model/text.h"
#include "search.h"

#include <iostream>

using namespace rdmaname;
using namespace rdmaname::exhaustive;

int main(int argc, char** argv) try {
    const std::vector<std::string> arguments{argv + 1, argv + argc};
    const auto& models = all_models();
    if (arguments.empty()) {
        for (const auto& model : models)
            std::cout << model.name << "\n";
        return 0;
    }
    const auto model = std::ranges::find(models, arguments.front(), &Model::name);
    if (arguments.size() != 2 || model == models.end())
        throw std::invalid_argument{"usage: exhaustive [MACHINE COUNT | MACHINE 'STEP; STEP...']"};
    const auto steps = parse_number<unsigned>(arguments.back());
    return (steps ? explore(*model, *steps) : replay(*model, arguments.back())) ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 2;
}
