// Seeded histories of boots, against an oracle that knows which card is which. RDMANAME_HISTORIES=5000 runs more.
#include "model/text.h"
#include "support/catch.h"
#include "support/node.h"

#include <cstdlib>
#include <random>

using namespace rdmaname;
using namespace rdmaname::test;
using namespace std::chrono_literals;

namespace {

struct Look {
    unsigned bus = 0;
    std::uint64_t guid = 0;

    bool operator==(const Look&) const = default;
};

// A role in the machine. A replacement card takes over the seat, and so must take over the name.
struct Seat {
    Look now;
    Look recorded{};
    std::string name{}; // empty until it has had one
    bool present = true;
};

using Seats = std::vector<Seat>;

bool any(const Seats& seats, auto test) {
    return std::any_of(seats.begin(), seats.end(), test);
}

std::string lowest_free(const std::string& stem, const Seats& seats) {
    for (unsigned n = 0;; n++)
        if (!any(seats, [&](const Seat& s) { return s.name == stem + std::to_string(n); }))
            return stem + std::to_string(n);
}

Card card_of(const Seat& seat) {
    return on_bus(seat.now.bus, seat.now.guid);
}

Card vf_in(const Seat& seat) {
    Card card = an("0001:00:00.0", seat.now.guid);
    card.pci->bus = static_cast<std::uint8_t>(seat.now.bus);
    return card;
}

class Story {
public:
    explicit Story(unsigned seed) : random_{seed} {
        for (unsigned count = 1 + below(6); count > 0; count--)
            add_card();
    }

    void boot() {
        node_.reboot();
        std::vector<Card> cards;
        for (const auto& seat : cards_)
            if (seat.present)
                cards.push_back(card_of(seat));
        for (const auto& seat : vfs_)
            cards.push_back(vf_in(seat));
        shuffle(cards);
        node_.var_mounted = below(4) != 0;
        node_.plug(cards);
        node_.var_mounted = true;
        node_.serve(0s);
        node_.serve(settle_timeout);

        INFO(describe());
        check_what_always_holds();
        check_vfs();
        if (!can_be_told()) {
            accept();
        } else {
            check_cards();
            if (below(3) == 0)
                bring_one_back();
            if (!any_absent())
                remember();
        }
        churn_vfs();
    }

    void change_hardware() {
        for (unsigned count = 1 + below(2); count > 0; count--) {
            Seat& seat = cards_[below(cards_.size())];
            switch (below(10)) {
            case 0:
                seat.present = false;
                break;
            case 1:
            case 2:
                for (auto& each : cards_)
                    each.present = true;
                break;
            case 3:
                seat.now.guid = next_guid_++;
                break;
            case 4:
                move_to_new_guids();
                break;
            case 5:
                permute_guids();
                break;
            case 6:
            case 7:
                shift_buses();
                break;
            case 8:
                add_card();
                break;
            default:
                if (!vfs_.empty()) {
                    const auto gone = vfs_.begin() + below(vfs_.size());
                    vacant_buses_.insert(gone->now.bus);
                    vfs_.erase(gone);
                }
            }
        }
    }

private:
    unsigned below(std::size_t limit) { return static_cast<unsigned>(random_() % limit); }

    // Unlike std::shuffle, the same with every library.
    void shuffle(auto& items) {
        for (std::size_t left = items.size(); left > 1; left--)
            std::swap(items[left - 1], items[below(left)]);
    }

    // Few buses, so that cards often land on each other's old addresses.
    unsigned free_bus(const Seats& seats) {
        for (;;)
            if (const unsigned bus = 100 + below(12 + vacant_buses_.size()); !any(seats, [&](const Seat& s) {
                    return s.now.bus == bus;
                }) && (&seats != &vfs_ || !vacant_buses_.contains(bus)))
                return bus;
    }

    void add_card() {
        if (cards_.size() == 8)
            return;
        cards_.push_back({{free_bus(cards_), next_guid_++}});
        std::sort(cards_.begin(), cards_.end(), [](const Seat& a, const Seat& b) { return a.now.bus < b.now.bus; });
    }

    void move_to_new_guids() {
        for (auto* seats : {&cards_, &vfs_})
            for (auto& seat : *seats)
                seat.now.guid = next_guid_++;
    }

    void permute_guids() {
        for (std::size_t left = cards_.size(); left > 1; left--)
            std::swap(cards_[left - 1].now.guid, cards_[below(left)].now.guid);
    }

    // A bridge that comes or goes moves every bus behind it, and keeps their order.
    void shift_buses() {
        const unsigned first = below(cards_.size());
        const unsigned distance = 1 + below(2);
        const bool up = below(2) == 0;
        for (unsigned c = 0; c < cards_.size(); c++)
            if (up ? c >= first : c <= first)
                cards_[c].now.bus = up ? cards_[c].now.bus + distance : cards_[c].now.bus - distance;
    }

    bool any_absent() const {
        return any(cards_, [](const Seat& s) { return !s.present; });
    }

    // No card has a recorded address or GUID, so all get the names of a fresh install.
    bool has_moved() const {
        return !any(cards_, [&](const Seat& s) {
            return s.present && any(cards_, [&](const Seat& old) {
                       return !old.name.empty() && (old.recorded.bus == s.now.bus || old.recorded.guid == s.now.guid);
                   });
        });
    }

    // Whether what the host shows has one likeliest explanation, which is then the true one.
    bool can_be_told() const {
        const auto old = [&](auto test) {
            return any(cards_, [&](const Seat& s) { return !s.name.empty() && test(s); });
        };
        const auto here = [&](auto test) { return any(cards_, [&](const Seat& s) { return s.present && test(s); }); };
        const bool further = any(cards_, [](const Seat& s) { return s.name.empty(); });
        const bool shifted = here([](const Seat& s) { return !s.name.empty() && s.now.bus != s.recorded.bus; });
        const bool new_guids = here([](const Seat& s) { return !s.name.empty() && s.now.guid != s.recorded.guid; });
        const bool borrowed_guids = here([&](const Seat& s) {
            return old([&](const Seat& other) { return &other != &s && other.recorded.guid == s.now.guid; });
        });
        const bool new_address = here(
            [&](const Seat& s) { return !old([&](const Seat& other) { return other.recorded.bus == s.now.bus; }); });

        const bool is_in_order =
            std::ranges::is_sorted(cards_, natural_less, &Seat::name) &&
            !any(cards_, [&](const Seat& s) { return s.name == "ib" + std::to_string(cards_.size()); });
        if ((further && any_absent()) ||
            (has_moved() && old([](const Seat&) { return true; }) && (further || any_absent() || !is_in_order)))
            return false;
        if (borrowed_guids)
            return !shifted && !further;
        if (shifted && new_guids)
            return !further && !any_absent();
        return !shifted || new_address;
    }

    void check_what_always_holds() const {
        const Names verdict = node_.verdict();
        const Names names = node_.names();
        REQUIRE(std::set(names.begin(), names.end()).size() == names.size());
        const bool warned = has_moved() || std::count(verdict.begin(), verdict.end(), "warning reassigned") > 0;
        long recorded_names_in_use = 0;
        for (const auto& seat : cards_) {
            if (!seat.present)
                continue;
            const std::string name = node_.name_of(card_of(seat));
            REQUIRE(name.starts_with("ib"));
            for (const auto& former : cards_) {
                if (!former.name.empty() && former.recorded == seat.now)
                    REQUIRE(name == former.name);
                if (former.name != name)
                    continue;
                recorded_names_in_use++;
                REQUIRE((warned || former.recorded.bus == seat.now.bus || former.recorded.guid == seat.now.guid));
            }
        }
        const auto recorded = std::count_if(cards_.begin(), cards_.end(), [](auto& s) { return !s.name.empty(); });
        REQUIRE(std::count(verdict.begin(), verdict.end(), "error missing") == recorded - recorded_names_in_use);
    }

    void check_cards() {
        Names expected;
        bool as_a_fresh_install = true;
        const bool moved = has_moved();
        for (auto seat = cards_.begin(); seat != cards_.end(); ++seat) {
            if (seat->name.empty()) {
                seat->name = lowest_free("ib", cards_);
                seat->recorded = seat->now;
            }
            as_a_fresh_install &= seat->name == "ib" + std::to_string(seat - cards_.begin());
            if (!seat->present) {
                expected.emplace_back("error missing");
                continue;
            }
            REQUIRE(node_.name_of(card_of(*seat)) == seat->name);
            if (seat->now.bus != seat->recorded.bus && seat->now.guid != seat->recorded.guid && !moved)
                expected.emplace_back("warning reassigned");
        }
        Names verdict = node_.verdict();
        const bool order = std::erase(verdict, "warning order") > 0;
        REQUIRE(order == (!as_a_fresh_install && !any_absent()));
        std::sort(verdict.begin(), verdict.end());
        std::sort(expected.begin(), expected.end());
        REQUIRE(verdict == expected);
    }

    void check_vfs() {
        for (const auto& seat : vfs_)
            REQUIRE(node_.name_of(vf_in(seat)) == seat.name);
    }

    // Only a card that can be recognised: with several names vacant, any other could be any of them.
    void bring_one_back() {
        for (auto& seat : cards_) {
            if (seat.present || seat.now != seat.recorded)
                continue;
            seat.present = true;
            node_.plug(card_of(seat));
            node_.serve(settle_timeout);
            check_cards();
            return;
        }
    }

    void remember() {
        for (auto& seat : cards_)
            seat.recorded = seat.now;
    }

    // An admin looks at the names and takes them as they are.
    void accept() {
        const Names before = node_.names();
        node_.accept();
        REQUIRE(node_.names() == before);
        std::erase_if(cards_, [](const Seat& s) { return !s.present; });
        for (auto& seat : cards_)
            seat.name = node_.name_of(card_of(seat));
        if (cards_.empty())
            add_card();
        remember();
        Names verdict = node_.verdict();
        std::erase(verdict, "warning order");
        REQUIRE(verdict.empty());
    }

    void churn_vfs() {
        const Names verdict = node_.verdict();
        if (!vfs_.empty() && below(2) == 0) {
            Seat& seat = vfs_[below(vfs_.size())];
            node_.unplug(vf_in(seat));
            node_.serve();
            REQUIRE(node_.verdict() == verdict);
            seat.now = {free_bus(vfs_), below(2) == 0 ? seat.now.guid : next_guid_++};
            node_.plug(vf_in(seat));
            node_.serve();
        }
        if (vfs_.size() < 3 && below(2) == 0) {
            vfs_.push_back({{free_bus(vfs_), next_guid_++}, {}, lowest_free("an", vfs_)});
            node_.plug(vf_in(vfs_.back()));
            node_.serve();
        }
        check_vfs();
        REQUIRE(node_.verdict() == verdict);
    }

    std::string describe() const {
        const auto look = [](const Look& l) {
            return "bus " + std::to_string(l.bus) + " GUID " + std::to_string(l.guid);
        };
        std::string text;
        for (const auto& seat : cards_)
            text += (seat.name.empty() ? "a further adapter" : seat.name + ", recorded at " + look(seat.recorded)) +
                    ", is at " + look(seat.now) + " as " + node_.name_of(card_of(seat)) + "\n";
        return text;
    }

    std::mt19937 random_;
    Node node_{"ib{n} link=infiniband\nan{n} link=ethernet optional"};
    Seats cards_; // by bus
    Seats vfs_;
    std::set<unsigned> vacant_buses_; // a VF that came there would replace the one that is remembered
    std::uint64_t next_guid_ = 1;
};

} // namespace

TEST_CASE("Through any history of boots a card keeps its name, or the host says so") {
    const char* wanted = std::getenv("RDMANAME_HISTORIES");
    const unsigned long histories = wanted ? std::stoul(wanted) : 12;
    for (unsigned seed = 0; seed < histories; seed++) {
        Story story{seed};
        for (unsigned boot = 1; boot <= 8; boot++) {
            CAPTURE(seed, boot);
            story.boot();
            story.change_hardware();
        }
    }
}
