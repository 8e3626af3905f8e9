// What is asked of the adapters themselves, once their names are known.
#pragma once

#include "engine/plan_context.h"
#include "ibverbs/probe.h"
#include "model/listing.h"

namespace rdmaname {

// SystemAdapters is the real one, and the exhaustive test has a model. All throw Failure.
class Adapters {
public:
    virtual ~Adapters() = default;

    // With the number and the link layer of each port. It asks no firmware.
    virtual Listing list(const PlanContext& context) = 0;
    // Those that are only in `glanced` stay unread if they do not answer at once.
    virtual void read_states(Listing& listing, const std::set<std::string>& names,
                             const std::set<std::string>& glanced) = 0;
    // For each request the error `unusable`, or nothing.
    virtual std::vector<std::optional<Finding>> probe(const std::vector<ProbeRequest>& requests) = 0;
};

class SystemAdapters final : public Adapters {
public:
    SystemAdapters(const Paths& paths, ProbeFunction ask) : paths_{paths}, ask_{std::move(ask)} {}

    Listing list(const PlanContext& context) override;
    void read_states(Listing& listing, const std::set<std::string>& names,
                     const std::set<std::string>& glanced) override;
    std::vector<std::optional<Finding>> probe(const std::vector<ProbeRequest>& requests) override;

private:
    const Paths& paths_;
    ProbeFunction ask_;
};

} // namespace rdmaname
