#include "rules/name_template.h"

#include "model/text.h"
#include "rules/syntax_error.h"

namespace rdmaname {

NameTemplate::Part NameTemplate::parse_placeholder(std::string_view inside) {
    const std::vector<std::string> names{"{n}", "{pos}", "{pf}", "{vf}"}; // in the order of Field
    const auto colon = inside.find(':');
    const std::string name = "{" + lower(inside.substr(0, colon)) + "}";
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end())
        throw SyntaxError{"the name has an unknown placeholder " + quote(name), suggest(name, names)};

    Part part{static_cast<Field>(found - names.begin() + 1), name, 0};
    if (colon == std::string_view::npos)
        return part;
    const auto format = inside.substr(colon + 1);
    if (part.field == Field::pf)
        throw SyntaxError{"{pf} is a name and cannot be padded", "Write {pf} alone."};
    if (format.size() != 2 || format[0] != '0' || format[1] < '1' || format[1] > '9')
        throw SyntaxError{quote(format) + " is no width for " + name, "Write :02 for two digits, up to :09."};
    part.width = static_cast<std::size_t>(format[1] - '0');
    part.text.insert(part.text.size() - 1, inside.substr(colon));
    return part;
}

NameTemplate::NameTemplate(std::string_view text) {
    if (lower(text) == keep) {
        pattern_ = keep;
        return;
    }
    for (auto rest = text; !rest.empty(); pattern_ += parts_.back().text) {
        if (!rest.starts_with('{')) {
            parts_.push_back({Field::text, std::string{rest.substr(0, rest.find('{'))}, 0});
            rest.remove_prefix(parts_.back().text.size());
            continue;
        }
        const auto end = rest.find('}');
        if (end == std::string_view::npos)
            throw SyntaxError{"the name " + quote(text) + " has a '{' that is not closed",
                              "Write it as in mlx5_ib{n}."};
        parts_.push_back(parse_placeholder(rest.substr(1, end - 1)));
        rest.remove_prefix(end + 1);
    }
    if (uses(Field::n) && uses(Field::pos))
        throw SyntaxError{"the name " + quote(text) + " has both {n} and {pos}", "Keep one of them."};
    if (const auto problem = DeviceName::problem(render({.pf = "a"})))
        throw SyntaxError{"the name " + quote(text) + " " + *problem,
                          text.find('%') != std::string_view::npos
                              ? "Write {n} for a number."
                              : "A name is 1 to 63 letters, digits, '_', '-' and '.', and starts with a letter."};
}

bool NameTemplate::uses(Field field) const {
    return std::any_of(parts_.begin(), parts_.end(), [&](const Part& part) { return part.field == field; });
}

std::string NameTemplate::render(const Values& values) const {
    std::string name;
    for (const auto& part : parts_) {
        const auto add_number = [&](unsigned value) {
            const auto digits = std::to_string(value);
            name.append(part.width - std::min(part.width, digits.size()), '0').append(digits);
        };
        switch (part.field) {
        case Field::text:
            name += part.text;
            break;
        case Field::n:
            add_number(values.n);
            break;
        case Field::pos:
            add_number(values.pos);
            break;
        case Field::pf:
            name += values.pf;
            break;
        case Field::vf:
            add_number(values.vf);
            break;
        }
    }
    return name;
}

} // namespace rdmaname
