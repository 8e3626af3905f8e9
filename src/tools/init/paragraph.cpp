#include "init/paragraph.h"

#include "rules/condition.h"
#include "rules/decode.h"
#include "system/failure.h"

#include <tuple>

namespace rdmaname {
namespace {

std::string comment_lines(const std::string& comment) {
    constexpr std::size_t width = 100;
    std::string text;
    std::string line = "#";
    for (const auto word : words_of(comment)) {
        if (line.size() + word.size() >= width)
            text += std::exchange(line, "#") + "\n";
        line += " " + std::string{word};
    }
    return text + line + "\n";
}

std::string conditions_of(const Pin& pin) {
    const Card& card = pin.device->card;
    std::string text = card.driver.empty() ? "" : exact_condition("driver", card.driver);
    if (!pin.by_address && card.link != Link::unknown)
        text += " link=" + std::string{to_string(card.link)};
    if (!pin.by_address && card.pci)
        text += exact_condition("pci_id", card.pci_id) + (card.internal ? " internal=yes" : " internal=no");
    if (pin.by_board)
        text += exact_condition("board_id", card.board_id);
    return text + " kind=" + std::string{to_string(card.kind)};
}

Paragraph rule_for_run(const std::vector<Pin>& run) {
    Paragraph paragraph;
    std::vector<std::string> addresses;
    for (const auto& pin : run) {
        const Device& device = *pin.device;
        const Card& card = device.card;
        paragraph.comments.push_back(
            pin.name() + ": " + card.place() +
            (card.link == Link::unknown ? "" : ", " + std::string{to_string(card.link)}) +
            (card.board_id.empty() ? "" : ", " + printable(card.board_id)) +
            (device.name == pin.name() || device.name.empty() ? "" : ", now " + printable(device.name)));
        addresses.push_back(card.place());
    }

    const Pin& first = run.front();
    const bool is_numbered = first.number && (run.size() > 1 || !first.by_address);
    std::string& line = paragraph.line = is_numbered ? first.stem + (first.by_address ? "{pos}" : "{n}") : first.name();
    line += (first.by_address ? " pci=" + join(addresses, ",") : "") + conditions_of(first);
    const auto has_own_device = [](const Pin& pin) { return pin.device->presence != Presence::lag_member; };
    if (const auto expected = std::ranges::count_if(run, has_own_device);
        expected > 0 && !has_text(first.options, "optional"))
        line += fmt::format(" expect={}", expected);
    line += (is_numbered && first.number != 0U ? fmt::format(" start={}", *first.number) : "") + first.options;
    return paragraph;
}

// The pins that go by no address, under the conditions of their rule.
std::map<std::string, std::vector<Pin*>> counted_by_model(std::vector<Pin>& pins) {
    std::map<std::string, std::vector<Pin*>> by_model;
    for (auto& pin : pins)
        if (!pin.by_address)
            by_model[conditions_of(pin)].push_back(&pin);
    return by_model;
}

bool follows(const Pin& pin, const Pin& last) {
    return last.stem == pin.stem && last.number && pin.number == *last.number + 1 &&
           conditions_of(last) == conditions_of(pin) && last.options == pin.options;
}

} // namespace

std::string render(const Paragraphs& paragraphs, const std::string& conditions) {
    std::string text;
    for (const auto& [comments, line, is_commented_out] : paragraphs) {
        text += "\n";
        for (const auto& comment : comments)
            text += comment_lines(comment);
        if (!line.empty())
            text += (is_commented_out ? "#" : "") + line + conditions + "\n";
    }
    return text;
}

// The reader of rule files changes curly quotes and odd blanks, and JSON has U+FFFD for a byte that is not UTF-8.
bool can_match_exactly(const std::string& fact) {
    return printable(fact) == fact && decode_text(fact) == fact && trim(fact) == fact && !has_text(fact, "\ufffd") &&
           !has_text(fact, "|") && !(has_text(fact, "'") && has_text(fact, "\""));
}

std::string exact_condition(const std::string& key, const std::string& fact) {
    if (!can_match_exactly(fact))
        throw Failure{"no rule can match exactly " + quote(fact) + " as " + key +
                      "; give such machines a file of their own"};
    return " " + key + "=" + spell_literal(fact);
}

Pin Pin::of(const std::string& name, const Device& device) {
    const auto [stem, digits] = split_number(name);
    const auto number = parse_number<std::uint16_t>(digits);
    if (number && std::to_string(*number) == digits)
        return {stem, *number, &device};
    return {name, std::nullopt, &device};
}

void count_by_model(std::vector<Pin>& pins) {
    const auto board_of = [](const Pin* pin) { return pin->device->card.board_id; };
    for (const auto& [conditions, alike] : counted_by_model(pins))
        for (Pin* pin : alike)
            pin->by_board = std::ranges::count(alike, alike[0]->stem, &Pin::stem) != std::ssize(alike) &&
                            std::ranges::count(alike, board_of(alike[0]), board_of) != std::ssize(alike);
    for (const auto& [conditions, alike] : counted_by_model(pins)) {
        // A count goes in PCI order, whatever the names have been.
        const Pin first = **std::ranges::min_element(alike, {}, &Pin::number);
        for (unsigned n = 0; n < alike.size() && alike.size() > 1 && first.stem != "keep"; n++)
            std::tie(alike[n]->stem, alike[n]->number, alike[n]->options) =
                std::tuple{first.stem, first.number.value_or(0) + n, first.options};
    }
}

Paragraphs pinned_rules(std::vector<Pin> pins) {
    Paragraphs counts;
    for (const auto& [conditions, alike] : counted_by_model(pins))
        counts.push_back(rule_for_run(mapped(alike, [](const Pin* pin) { return *pin; })));
    std::erase_if(pins, std::not_fn(&Pin::by_address));
    std::ranges::sort(pins, {}, [](const Pin& pin) { return std::tie(pin.stem, pin.number); });
    Paragraphs paragraphs;
    std::vector<Pin> run;
    for (const auto& pin : pins) {
        if (!run.empty() && !follows(pin, run.back()))
            paragraphs.push_back(rule_for_run(std::exchange(run, {})));
        run.push_back(pin);
    }
    if (!run.empty())
        paragraphs.push_back(rule_for_run(run));
    append(paragraphs, counts);
    return paragraphs;
}

} // namespace rdmaname
