// Text to a tree. The library's own builder copies an ordered object whole each time that it grows, looks through all
// its keys for each new one, and has no cheap limit on depth.

#include "store/json.h"

namespace rdmaname {

namespace {

class TreeBuilder {
public:
    TreeBuilder(Json& root, std::size_t size) : root_{root}, size_{size} {}

    bool null() { return put(nullptr); }
    bool boolean(bool value) { return put(value); }
    bool number_integer(Json::number_integer_t value) { return put(value); }
    bool number_unsigned(Json::number_unsigned_t value) { return put(value); }
    bool number_float(double value, const std::string& /*text*/) { return put(value); }
    bool string(std::string& value) { return put(value); }
    bool binary(Json::binary_t& value) { return put(value); }

    bool start_object(std::size_t /*size*/) { return open(Json::value_t::object); }
    bool start_array(std::size_t /*size*/) { return open(Json::value_t::array); }

    bool key(std::string& name) {
        members_.emplace_back(name, nullptr);
        return true;
    }

    bool end_object() {
        const auto first = members_.begin() + static_cast<std::ptrdiff_t>(open_.back().first_member);
        auto& object = open_.back().value.get_ref<Json::object_t&>();
        object.reserve(static_cast<std::size_t>(members_.end() - first));
        for (auto each = first; each != members_.end(); ++each)
            object.emplace_back(std::move(each->first), std::move(each->second));
        members_.erase(first, members_.end());
        return end_array();
    }

    bool end_array() {
        Json value = std::move(open_.back().value);
        open_.pop_back();
        return put(std::move(value));
    }

    bool parse_error(std::size_t byte, const std::string& /*token*/, const Json::exception& error) const {
        constexpr int number_overflow = 406;
        throw BadJson{error.id == number_overflow ? "it has a number that is too large"
                      : byte > size_              ? "it ends too early"
                                                  : "it is not JSON at byte " + std::to_string(byte)};
    }

private:
    struct Open {
        Json value;
        std::size_t first_member;
    };

    template <typename T>
    bool put(T&& value) {
        if (open_.empty())
            root_ = std::forward<T>(value);
        else if (open_.back().value.is_array())
            open_.back().value.emplace_back(std::forward<T>(value));
        else
            members_.back().second = std::forward<T>(value);
        return true;
    }

    // Copying a value recurses.
    bool open(Json::value_t type) {
        constexpr std::size_t deepest = 32;
        if (open_.size() == deepest)
            throw BadJson{"it is nested too deeply"};
        open_.push_back({Json(type), members_.size()});
        return true;
    }

    Json& root_;
    std::size_t size_;
    std::vector<Open> open_;
    std::vector<std::pair<std::string, Json>> members_; // of all the objects that are open
};

Json build_tree(std::string_view text) {
    Json root;
    TreeBuilder builder{root, text.size()};
    Json::sax_parse(text.begin(), text.end(), &builder);
    return root;
}

// A third of our documents, and the library's lexer spends as long on a blank as on any byte. No string spans lines.
std::string without_indentation(std::string_view text) {
    std::string dense(text.size(), '\0');
    char* end = dense.data();
    bool in_indentation = false;
    for (const char c : text) {
        in_indentation = in_indentation && c == ' ';
        if (!in_indentation)
            *end++ = c;
        in_indentation = in_indentation || c == '\n';
    }
    dense.resize(static_cast<std::size_t>(end - dense.data()));
    return dense;
}

} // namespace

Json parse_json(std::string_view text) {
    try {
        return build_tree(without_indentation(text));
    } catch (const BadJson&) {
        return build_tree(text); // for the true position of the error
    }
}

} // namespace rdmaname
