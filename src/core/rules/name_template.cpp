#include "rules/name_template.h"

#include "model/text.h"
#include "rules/syntax.h"

#include <array>

namespace rdmaname {
namespace {

using Source = Placeholder::Source;

constexpr std::array placeholders{
    Placeholder{"{n}", Source::count},
    Placeholder{"{pos}", Source::position},
    Placeholder{"{pf}", Source::parent},
    Placeholder{"{gpu}", Source::gpu},
    Placeholder{"{nth}", Source::nth},
    Placeholder{"{vf}", Source::card, &Card::vf, Kind::vf},
    Placeholder{"{sf}", Source::card, &Card::sf, Kind::sf},
};

std::string value_of(const Placeholder& placeholder, const NameValues& values) {
    switch (placeholder.source) {
    case Source::count:
        return std::to_string(values.n);
    case Source::position:
        return std::to_string(values.pos);
    case Source::parent:
        return values.pf;
    case Source::gpu:
        return std::to_string(values.gpu.gpu);
    case Source::nth:
        return std::to_string(values.gpu.nth);
    case Source::card:
        break;
    }
    return std::to_string(values.card ? (values.card->*placeholder.number).value_or(0) : 0);
}

} // namespace

NameTemplate::Part NameTemplate::parse_placeholder(std::string_view inside) {
    const auto colon = inside.find(':');
    const std::string name = "{" + lower(inside.substr(0, colon)) + "}";
    const Placeholder* found = find_or_null(placeholders, name, &Placeholder::name);
    if (!found)
        throw SyntaxError{"the name has an unknown placeholder " + quote(name),
                          suggest(name, mapped(placeholders, [](auto& p) { return std::string{p.name}; }))};

    Part part{found, name, 0};
    if (colon == std::string_view::npos)
        return part;
    const auto format = inside.substr(colon + 1);
    if (found->source == Source::parent)
        throw SyntaxError{"{pf} is a name and cannot be padded", "Write {pf} alone."};
    if (format.size() != 2 || format[0] != '0' || format[1] < '1' || format[1] > '9')
        throw SyntaxError{quote(format) + " is not a width for " + name, "Write :02 for two digits, up to :09."};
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
            parts_.push_back({nullptr, std::string{rest.substr(0, rest.find('{'))}, 0});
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
    if (uses(Source::count) && uses(Source::position))
        throw SyntaxError{"the name " + quote(text) + " has both {n} and {pos}", "Keep one of them."};
    if (uses(Source::gpu) &&
        (uses(Source::count) || uses(Source::position) || uses(Source::parent) || uses(Source::card)))
        throw SyntaxError{"the name " + quote(text) + " has another placeholder beside {gpu}",
                          "Only {nth} can stand with it. It counts the devices of one GPU."};
    if (uses(Source::nth) && !uses(Source::gpu))
        throw SyntaxError{"the name " + quote(text) + " has {nth} without {gpu}",
                          "{nth} counts the devices of one GPU. To number all devices, write {n}."};
    if (const auto problem = DeviceName::problem(render({.pf = "a"})))
        throw SyntaxError{"the name " + quote(text) + " " + *problem,
                          text.find('%') != std::string_view::npos
                              ? "Write {n} for a number."
                              : "A name is 1 to 63 letters, digits, '_', '-' and '.', and starts with a letter."};
}

bool NameTemplate::uses(Source source) const {
    return std::ranges::any_of(parts_, [&](const Part& p) { return p.placeholder && p.placeholder->source == source; });
}

std::vector<const Placeholder*> NameTemplate::card_placeholders() const {
    std::vector<const Placeholder*> found;
    for (const auto& part : parts_)
        if (part.placeholder && part.placeholder->source == Source::card)
            found.push_back(part.placeholder);
    return found;
}

std::optional<unsigned> NameTemplate::count_in(const std::string& name, NameValues values) const {
    for (std::size_t first = 0; first < name.size() && uses(Source::count); first++)
        for (std::size_t end = first + 1; end <= name.size() && is_digit(name[end - 1]); end++)
            if (values.n = parse_number<unsigned>(name.substr(first, end - first)).value_or(0); render(values) == name)
                return values.n;
    return std::nullopt;
}

std::string NameTemplate::render(const NameValues& values) const {
    std::string name;
    for (const auto& [placeholder, text, width] : parts_) {
        const std::string value = placeholder ? value_of(*placeholder, values) : text;
        name.append(width - std::min(width, value.size()), '0').append(value);
    }
    return name;
}

} // namespace rdmaname
