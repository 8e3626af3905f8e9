#pragma once

#include "system/paths.h"

#include <utility>

namespace rdmaname::test {

// A temporary directory, declared in one expression. A text that starts with "-> " makes a link, and a path that ends
// with "/" a directory.
class Tree {
public:
    Tree(std::initializer_list<std::pair<std::string, std::string>> files);
    Tree(const Tree&) = delete;
    Tree& operator=(const Tree&) = delete;
    ~Tree();

    void put(const std::string& path, const std::string& text) const;
    // "(absent)" if it is.
    std::string text(const std::string& path) const;

    const std::string root;
    const Paths paths;
};

} // namespace rdmaname::test
