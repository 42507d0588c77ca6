#include "connectors/rows/json_rows.hpp"

#include <set>
#include <span>

#include "connectors/rows/cells.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace weir::connectors {
namespace {

void set_at(Object& object, std::span<const std::string> path, Value value) {
  if (path.size() == 1) return object.set(path[0], std::move(value));
  const Value* existing = object.find_exact(path[0]);
  Object inner = existing ? existing->object() : Object();
  set_at(inner, path.subspan(1), std::move(value));
  object.set(path[0], std::move(inner));
}

}  // namespace

Value row_json(const Schema& schema, const Batch& batch, std::int64_t row) {
  Object members;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    Value value = cell_json(batch.columns[i][row], schema[i].kind);
    if (schema[i].is_whole_record()) return value;
    if (schema[i].path.empty()) {
      members.add(schema[i].name, std::move(value));
    } else {
      set_at(members, schema[i].path, std::move(value));
    }
  }
  return members;
}

Value parse_record(std::string_view text, const Reporter& reporter) {
  return parse_json(text, [&](const std::string& key, std::uint32_t line) {
    const Cause cause{cat("An object has the member '", key, "' twice, with different values."),
                      "have whatever writes the JSON give each its own name"};
    if (reporter.allows(Loss::MemberRepeated)) return reporter.lose(Loss::MemberRepeated, cause);
    Error refusal = reporter.refusal(Loss::MemberRepeated, cause);
    refusal.where.line = line;
    throw Error(refusal);
  });
}

Schema with_distinct_names(Schema schema) {
  const std::vector<std::string> given = names_of(schema);
  std::set<std::string> taken(given.begin(), given.end());
  std::set<std::string> seen;
  for (Column& column : schema) {
    if (seen.insert(column.name).second) continue;
    const std::string stem = column.name.empty() ? "Column" : column.name;
    for (int number = 1; !taken.insert(column.name = cat(stem, number)).second;) ++number;
  }
  return schema;
}

}  // namespace weir::connectors
