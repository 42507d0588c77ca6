#include "tsql/binding/typed.hpp"

#include "core/text.hpp"
#include "tsql/error.hpp"
#include "tsql/values/storage.hpp"

namespace weir::tsql {

std::string Typed::collated() const {
  const bool has_own = collating.source != Collating::Source::Database;
  return sql + collate_clause(type, has_own ? std::optional(collating.rule) : std::nullopt);
}

Collating collating_of(const std::vector<Typed>& values) {
  using enum Collating::Source;
  Collating strongest;
  for (const Typed& value : values) {
    const Collating& next = value.collating;
    if (!value.type.is_text() || next.source < strongest.source) continue;

    if (next.source > strongest.source) {
      strongest = next;
    } else if (next.rule != strongest.rule && next.source == Column) {
      strongest = {Conflict, strongest.rule, next.rule};
    } else if (next.rule != strongest.rule && next.source == Clause) {
      raise(468, cat("Cannot resolve the collation conflict between \"", next.rule.name(),
                     "\" and \"", strongest.rule.name(), "\"."));
    }
  }
  return strongest;
}

}  // namespace weir::tsql
