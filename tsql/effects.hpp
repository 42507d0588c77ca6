#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "tsql/syntax/ast.hpp"

namespace weir::tsql {

// What a batch does, as far as its own text shows: a view or a procedure is only a name here.
// Temporary tables and table variables are left out, since they end with their session.
struct Effects {
  std::vector<ast::Name> reads;
  std::vector<ast::Name> writes;
  std::vector<ast::Name> procedures;
  // It runs a procedure or computed SQL, draws from a sequence, or alters more than a table.
  bool does_more = false;
  // The table that it empties, if that is all that it does.
  std::optional<ast::Name> emptied;
};

// The tables, views, functions and procedures that a module names, each once.
std::vector<ast::Name> names_used_by(const ast::Module& module);
// Nothing for a batch that does not parse.
std::optional<Effects> effects_of(std::string_view batch);

}  // namespace weir::tsql
