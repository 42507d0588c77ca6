#pragma once

#include <string_view>

namespace weir::tsql {

namespace ast {
struct Name;
}

// Whether it is one of SQL Server's own that weir does not have.
bool is_refused_procedure(const ast::Name& name);

// Throws for a batch that does not parse, or that uses what is not built. Needs no database, so
// it says nothing of tables or columns.
void check_batch(std::string_view batch);

// Each of these says no for a batch that does not parse.
// Whether it begins a transaction, and has nothing that could end one.
bool never_commits(std::string_view batch);
// Whether it has more than one SELECT that returns its rows whichever way the batch goes.
bool returns_several_results(std::string_view batch);

}  // namespace weir::tsql
