#include "renamers/udev_match.h"

#include "model/text.h"
#include "rules/condition.h"

#include <array>

namespace rdmaname {
namespace {

// Turns one alternative of a pattern into a value of ours. Throws SyntaxError if there is none that means the same.
using Converter = std::string (*)(const std::string&);

// udev compares text, so "3B:00.0" never matched there. Our condition would match, so translating it would be a guess.
std::string as_address(const std::string& value) {
    const auto address = PciAddress::parse(value);
    if (address && address->str() != value)
        throw SyntaxError{quote(value) + " never matches, since the kernel writes " + address->str(), ""};
    if (Condition{{"pci", false, {value}}}.globs().front() != value || value.find(':') == std::string::npos)
        throw SyntaxError{quote(value) + " is not a whole PCI address", ""};
    return value;
}

std::string as_address_in_path(const std::string& value) {
    const auto parts = split(value, '/');
    const auto tail =
        std::find_if(parts.rbegin(), parts.rend(), [](std::string_view p) { return p != "*" && p != "infiniband"; });
    if (tail == parts.rend() || !value.ends_with('*'))
        throw SyntaxError{"this path names no PCI function", ""};
    std::string address{*tail};
    std::erase(address, '*');
    if (!PciAddress::parse(address))
        throw SyntaxError{"this path names no PCI function", ""};
    return as_address(address);
}

std::string as_text(const std::string& value) {
    return value;
}

std::string as_guid(const std::string& value) {
    const auto guid = Guid::parse(value);
    if (guid && guid->str() != value)
        throw SyntaxError{quote(value) + " never matches, since the kernel writes " + guid->str(), ""};
    return value;
}

std::string as_link(const std::string& value) {
    if (!glob_matches(value, "InfiniBand") && !glob_matches(value, "Ethernet"))
        throw SyntaxError{quote(value) + " never matches, since the kernel writes InfiniBand or Ethernet", ""};
    return lower(value);
}

std::string id_digits(const std::string& value) {
    if (!value.starts_with("0x") || lower(value) != value)
        throw SyntaxError{quote(value) + " is not written as the kernel writes it, as in 0x15b3", ""};
    return value.substr(2);
}

std::string as_vendor(const std::string& value) {
    return id_digits(value) + ":*";
}

std::string as_device(const std::string& value) {
    return "*:" + id_digits(value);
}

// "MT4123" is the PCI device id in decimal.
std::string as_hca_type(const std::string& value) {
    const auto id = parse_number<std::uint16_t>(value.starts_with("MT") ? value.substr(2) : "");
    if (!id)
        throw SyntaxError{"only an exact MT number can be told as a PCI id", ""};
    return fmt::format("15b3:{:04x}", *id);
}

std::string as_driver_of_name(const std::string& value) {
    for (const std::string family : {"mlx4", "mlx5", "hfi1", "efa", "hlib"})
        for (const char* tail : {"*", "_*", "_?*", "_[0-9]*"})
            if (value == family + tail)
                return family == "hlib" ? "habanalabs" : family.starts_with("mlx") ? family + "_core" : family;
    throw SyntaxError{"the kernel's name depends on the order of discovery; match the device by pci= instead", ""};
}

struct Translation {
    std::string_view udev_key; // "ATTR" stands for ATTRS too
    std::string_view attribute;
    std::string_view key;
    Converter convert;
};

constexpr std::array translations{
    Translation{"KERNELS", "", "pci", as_address},
    Translation{"DEVPATH", "", "pci", as_address_in_path},
    Translation{"KERNEL", "", "driver", as_driver_of_name},
    Translation{"DRIVERS", "", "driver", as_text},
    Translation{"ATTR", "board_id", "board_id", as_text},
    Translation{"ATTR", "node_guid", "guid", as_guid},
    Translation{"ATTR", "ports/1/link_layer", "link", as_link},
    Translation{"ATTR", "hca_type", "pci_id", as_hca_type},
    Translation{"ATTR", "device/vendor", "pci_id", as_vendor},
    Translation{"ATTR", "device/device", "pci_id", as_device},
    Translation{"ATTRS", "vendor", "pci_id", as_vendor},
    Translation{"ATTRS", "device", "pci_id", as_device},
};

bool looks_at_parents(const UdevPair& pair) {
    return pair.key == "KERNELS" || pair.key == "SUBSYSTEMS" || pair.key == "DRIVERS" || pair.key == "ATTRS";
}

Term translate(const UdevPair& pair) {
    constexpr std::string_view dmi = "[dmi/id]";
    const auto* row = std::ranges::find_if(translations, [&](const Translation& t) {
        return t.attribute == pair.attribute &&
               (t.udev_key == pair.key || (t.udev_key == "ATTR" && pair.key == "ATTRS"));
    });
    Term term{"", {}, pair.op == "!=", ""};
    if (row != translations.end())
        term.key = row->key;
    else if (pair.key == "ATTR" && pair.attribute.starts_with(dmi))
        term.key = "dmi." + pair.attribute.substr(dmi.size());
    else
        throw SyntaxError{"our rules cannot ask for that", ""};
    if (term.negated && looks_at_parents(pair))
        throw SyntaxError{"with != it holds if any one parent differs, which is not what it seems to say", ""};

    for (const auto alternative : split(pair.value, '|')) {
        if (printable(alternative) != alternative || trim(alternative) != alternative ||
            alternative.find_first_of("\"\\") != std::string_view::npos)
            throw SyntaxError{"our rules cannot spell that value", ""};
        term.values.push_back((row != translations.end() ? row->convert : as_text)(std::string{alternative}));
    }
    std::ignore = Condition{{term.key, term.negated, term.values}};
    return term;
}

// Returns the result of a match that is the same for the add event of every RDMA device.
std::optional<bool> constant(const UdevPair& pair) {
    const bool equal = pair.op == "==";
    if (pair.key == "ACTION")
        return pair.pattern_matches("add") == equal;
    if (pair.key == "SUBSYSTEM")
        return pair.pattern_matches("infiniband") == equal;
    if (pair.key == "KERNEL" && (pair.value == "*" || pair.value == "?*"))
        return equal;
    return std::nullopt;
}

// All keys that search the parents must match the same parent.
void add_parent_subsystem(LineTerms& result, const UdevLine& line, const UdevPair& pair) {
    const auto asks_of = [&](bool function) {
        return std::ranges::any_of(line.pairs, [&](const UdevPair& other) {
            const bool of_function = other.key != "ATTRS" || other.attribute == "vendor" || other.attribute == "device";
            return looks_at_parents(other) && other.key != "SUBSYSTEMS" && of_function == function;
        });
    };
    const bool device_itself = pair.pattern_matches("infiniband") && !asks_of(true);
    const bool its_function = pair.pattern_matches("pci") && !asks_of(false);
    if (!device_itself && !its_function)
        result.never = printable(pair.str()) + " holds for no parent that the rule's other keys hold for";
    else if (!device_itself && !asks_of(true))
        result.terms.push_back({"pci", {"*:*:*"}, false, ""});
}

void add_pair(LineTerms& result, const UdevLine& line, const UdevPair& pair) {
    if (const auto holds = constant(pair)) {
        if (!*holds)
            result.never = printable(pair.str()) + " does not hold when an RDMA device is added";
        return;
    }
    if (pair.key == "SUBSYSTEMS" && pair.op == "==") {
        add_parent_subsystem(result, line, pair);
        return;
    }
    try {
        const Term term = translate(pair);
        // In udev an attribute that is absent fails != too.
        if (term.key == "board_id" && (term.negated || pair.pattern_matches("")))
            result.terms.push_back({"board_id", {"?*"}, false, ""});
        result.terms.push_back(term);
    } catch (const SyntaxError& error) {
        result.terms.push_back({"", {}, false, quote(pair.str()) + ": " + error.what(), printable(pair.str())});
    }
}

// Beyond these limits one udev rule would become a page of rules, and the time would no longer be linear in the file's
// size.
constexpr std::size_t most_ways = 16;
constexpr std::size_t most_term_bytes = 1024;

std::size_t size_of(const Terms& terms) {
    std::size_t bytes = 0;
    for (const auto& term : terms)
        bytes += term.str().size() + term.problem.size();
    return bytes;
}

bool opposite_at_end(const Terms& a, const Terms& b) {
    if (a.empty() || a.size() != b.size() || !std::equal(a.begin(), a.end() - 1, b.begin()))
        return false;
    Term flipped = a.back();
    flipped.negated = !flipped.negated;
    return flipped == b.back();
}

// Where the two sides of a guard meet again, its terms drop out.
void add_way(Ways& ways, Terms way) {
    const Terms too_tangled{{"", {}, false, "the GOTOs before it are too tangled to follow"}};
    for (;;) {
        const auto other = std::ranges::find_if(ways, [&](const Terms& w) { return opposite_at_end(w, way); });
        if (other == ways.end())
            break;
        ways.erase(other);
        way.pop_back();
    }
    if (ways.size() >= most_ways || size_of(way) > most_term_bytes)
        ways = {too_tangled};
    else if (!contains(ways, way))
        ways.push_back(std::move(way));
}

} // namespace

std::string Term::str() const {
    return spell_condition(key, negated ? "!=" : "=", values);
}

LineTerms translate_matches(const UdevLine& line, const UdevPair* but) {
    constexpr std::size_t most_keys = 32;
    if (line.pairs.size() > most_keys)
        return {{{"", {}, false, fmt::format("it has more than {} keys", most_keys)}}, ""};
    LineTerms result;
    for (const auto& pair : line.pairs)
        if (&pair != but && (pair.is_match() || pair.key == "PROGRAM" || pair.key == "IMPORT"))
            add_pair(result, line, pair);
    return result;
}

Flow::Flow(const std::vector<UdevLine>& lines) {
    for (const auto& line : lines)
        if (const UdevPair* label = line.find("LABEL"))
            last_line_[label->value] = line.number;
}

const Ways& Flow::enter(const UdevLine& line) {
    if (const UdevPair* label = line.find("LABEL"))
        if (auto landing = jumps_.extract(label->value))
            for (auto& way : landing.mapped())
                add_way(here_, std::move(way));
    return here_;
}

void Flow::leave(const UdevLine& line) {
    const UdevPair* jump = line.find("GOTO");
    // udev ignores a GOTO that has no label after it.
    if (!jump || last_line_[jump->value] <= line.number)
        return;
    const LineTerms guard = translate_matches(line, nullptr);
    if (!guard.never.empty())
        return;

    for (auto& way : std::exchange(here_, {})) {
        // A device passes the GOTO if the first term fails, or if the first holds and the second fails, and so on.
        for (const auto& term : guard.terms) {
            way.push_back(term);
            Terms passing = way;
            passing.back().negated = !term.negated;
            add_way(here_, std::move(passing));
        }
        add_way(jumps_[jump->value], std::move(way));
    }
}

} // namespace rdmaname
