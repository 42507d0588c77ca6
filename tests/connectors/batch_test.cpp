#include "connectors/rows/batch.hpp"

#include <rapidcheck.h>

#include <optional>

#include "connectors/rows/cells.hpp"
#include "tests/support.hpp"

namespace weir::connectors {
namespace {

// One builder makes several columns in turn. Nulls are rare, so the first may come late.
template <class Given, class Held>
bool keeps_every_cell(Kind kind) {
  return rc::check([&](const std::vector<std::vector<Given>>& columns) {
    ColumnBuilder builder(Column{.name = "c", .kind = kind});
    for (const std::vector<Given>& given : columns) {
      std::vector<Cell> cells;
      for (std::size_t row = 0; row < given.size(); ++row) {
        cells.push_back(
            *rc::gen::resize(100, rc::gen::inRange(0, 20)) == 0 ? Cell() : Cell(Held(given[row])));
        builder.add(cells.back());
      }
      const Batch::Values values = builder.finish();
      for (std::int64_t row = 0; const Cell& cell : cells) {
        const Cell found = values[row++];
        RC_ASSERT(is_null(found) == is_null(cell));
        if (!is_null(cell)) RC_ASSERT(std::get<Held>(found) == std::get<Held>(cell));
      }
    }
  });
}

TEST_CASE("a column gives back each value and each null") {
  CHECK(keeps_every_cell<std::string, std::string_view>(Kind::Bytes));
  CHECK(keeps_every_cell<std::int64_t, std::int64_t>(Kind::Int64));
  CHECK(keeps_every_cell<bool, bool>(Kind::Boolean));
}

}  // namespace
}  // namespace weir::connectors
