#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tsql/execution/interpreter.hpp"
#include "tsql/session.hpp"

namespace weir::tsql {

// Gathers rows in temporary storage and moves them into the table at the end. So the write lock is
// not held while a slow source is read, and a source in the same database cannot deadlock with it.
class StagedLoad final : public BulkLoad {
public:
  StagedLoad(Context& context, Interpreter& interpreter, const ast::Name& table,
             const std::vector<ResultColumn>& columns,
             const std::optional<std::vector<std::string>>& upsert_keys, LoadRules rules);

  void add(const Row& row) override;
  KeyFaults key_faults() override;
  void commit(const Skip& skip) override;

private:
  void move_rows(Binder& binder, const std::vector<ResultColumn>& columns,
                 const Assignments& updates, const Skip& skip);
  void choose_keys(const std::vector<std::string>& names);
  [[nodiscard]] std::string staged_rows() const;

  Context& context_;
  Interpreter& interpreter_;
  ObjectPointer table_;
  std::string name_;
  LoadRules rules_;
  std::vector<std::size_t> inputs_;  // Which of the given columns are written,
  std::vector<Type> input_types_;
  Assignments assignments_;        // and where to.
  std::vector<std::size_t> keys_;  // Indexes into both.
  std::optional<Atomic> staging_;
  std::optional<sqlite::Statement> stage_;
};

}  // namespace weir::tsql
