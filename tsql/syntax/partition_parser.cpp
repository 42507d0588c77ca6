#include <utility>

#include "tsql/syntax/cursor.hpp"

// Partition functions and schemes, and the statements that act on partitions.
namespace weir::tsql {
namespace {

using ast::DefinePartitions;
using ast::Statement;

DefinePartitions parse_function(Cursor& cursor) {
  DefinePartitions function{.function = cursor.identifier()};
  cursor.expect("(");
  function.type = cursor.type(1);
  cursor.expect(") AS RANGE");
  function.right = cursor.accept_any("LEFT RIGHT") == "RIGHT";
  cursor.expect("FOR VALUES");
  function.boundaries = parse_arguments(cursor);
  return function;
}

DefinePartitions parse_new_boundary(Cursor& cursor) {
  DefinePartitions change{DefinePartitions::Kind::Split, cursor.identifier()};
  cursor.expect("( )");
  if (!cursor.accept("SPLIT")) {
    cursor.expect("MERGE");
    change.kind = DefinePartitions::Kind::Merge;
  }
  cursor.expect("RANGE");
  change.boundaries = parse_arguments(cursor);
  if (change.boundaries.size() != 1) cursor.unexpected();
  return change;
}

}  // namespace

std::optional<Statement> parse_partitioning(Cursor& cursor) {
  if (cursor.accept("CREATE PARTITION FUNCTION")) return Statement{.body = parse_function(cursor)};
  if (cursor.accept("ALTER PARTITION FUNCTION"))
    return Statement{.body = parse_new_boundary(cursor)};

  if (cursor.accept("CREATE PARTITION SCHEME")) {
    ast::Register scheme{"PARTITION SCHEME", cursor.identifier()};
    cursor.expect("AS PARTITION");
    scheme.options["FUNCTION"] = cursor.identifier();
    cursor.skip_statement();
    return Statement{.body = std::move(scheme)};
  }
  if (!cursor.accept("DROP PARTITION")) return std::nullopt;
  const std::string kind = "PARTITION " + upper(cursor.take().text);
  return Statement{.body = ast::Register{.kind = kind, .name = cursor.identifier(), .drops = true}};
}

ast::Truncate parse_truncate(Cursor& cursor) {
  ast::Truncate truncate{cursor.name()};
  if (!cursor.accept("WITH ( PARTITIONS (")) return truncate;
  do {
    const ast::Expression first = parse_value(cursor);
    truncate.partitions.emplace_back(first, cursor.accept("TO") ? parse_value(cursor) : first);
  } while (cursor.accept(","));
  cursor.expect(") )");
  return truncate;
}

ast::Switch parse_table_switch(Cursor& cursor, ast::Name from) {
  ast::Switch move{std::move(from)};
  if (cursor.accept("PARTITION")) move.from_partition = parse_value(cursor);
  cursor.expect("TO");
  move.to = cursor.name();
  if (cursor.accept("PARTITION")) move.to_partition = parse_value(cursor);
  if (cursor.at("WITH (") && cursor.accept("WITH"))
    move.empties_target = cursor.skip_brackets().contains("TRUNCATE_TARGET = ON");
  return move;
}

}  // namespace weir::tsql
