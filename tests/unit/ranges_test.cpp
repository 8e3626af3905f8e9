#include "model/ranges.h"
#include "support/catch.h"

using namespace rdmaname;

TEST_CASE("Names fold as Slurm reads them") {
    CHECK(fold_names({}).empty());
    CHECK(fold_names({"node7"}) == "node7");
    CHECK(fold_names({"node002", "login", "node001", "node003", "node005", "node002"}) == "login,node[001-003,005]");
    CHECK(fold_names({"n9", "n10", "n11"}) == "n[9-11]");
    CHECK(fold_names({"n099", "n100"}) == "n[099-100]");
    CHECK(fold_names({"n1", "n02"}) == "n[1,02]");
    CHECK(fold_names({"r1n1.site", "r1n2.site", "r2n1.site"}) == "r1n[1-2].site,r2n1.site");
    CHECK(fold_names({"n99999999999999999999999", "n1"}) == "n1,n99999999999999999999999");
}
