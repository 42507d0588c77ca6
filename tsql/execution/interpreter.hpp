#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "tsql/execution/statements.hpp"
#include "tsql/execution/system_procedures.hpp"
#include "tsql/execution/transactions.hpp"

namespace weir::tsql {

// Runs batches and procedures: control flow, calls, and how far each error reaches.
class Interpreter {
public:
  explicit Interpreter(Context& context);

  // As on SQL Server, a batch goes on after most errors. Each of these raises the first at its end.
  void run_batch(std::string_view source, std::vector<Parameter>& parameters, Results& results);
  // Gives what it returns.
  std::int64_t run_procedure(const ast::Name& name, std::vector<Parameter>& parameters,
                             Results& results);

  // A change that is no statement's. It fires triggers as any other.
  void run_load(const CatalogObject& table, const std::function<void(Binder&)>& work);

private:
  enum class Flow : std::uint8_t { Next, Break, Continue, Return, GoTo };
  // What an error ends, unless a TRY catches it.
  enum class Reach : std::uint8_t { Statement, Frame, Batch };
  // An error on its way out, once the statement that raised it has judged it.
  struct Unwind : std::exception {
    Unwind(SqlError cause, Reach extent, std::int64_t frame_id)
        : error(std::move(cause)), reach(extent), frame(frame_id) {}
    SqlError error;
    Reach reach;
    std::int64_t frame;
  };

  void run_top_level(Results& results, const std::function<void()>& work);
  Flow run(const ast::Statements& statements);
  Flow run(const ast::Statement& statement);
  void run_body(const ast::Batch& batch);
  void place(Error& error, std::size_t offset);
  void handle(SqlError error, Reach reach);
  [[nodiscard]] Reach reach_of(const SqlError& error) const;

  Flow perform(const ast::Block& block);
  Flow perform(const ast::LoadFiles& load);
  Flow perform(const ast::If& choice);
  Flow perform(const ast::While& loop);
  Flow perform(const ast::Try& guarded);
  Flow perform(const ast::Command& command);
  Flow perform(const ast::Assign& assignment);
  Flow perform(const ast::Select& select);
  Flow perform(const ast::Change& change);
  Flow perform(const ast::Execute& call);
  Flow perform(const ast::CursorCommand& command);
  Flow perform(const ast::Refusal& refusal);
  template <class Definition>
  Flow perform(const Definition& definition);

  // Starts the transaction that the statement needs, if it is implicit or deferred.
  void prepare_transaction(const ast::Statement& statement);
  // Runs `work` as one statement, which holds the lock of the database that is `written`, if any.
  void atomically(OpenDatabase* written, const std::function<void(Binder&)>& work);
  // Null for a temporary table.
  OpenDatabase* database_holding(const ast::Name& table);
  TypedDatum evaluate(const ast::Expression& expression);
  Datum evaluate_as(const ast::Expression& expression, const Type& type);
  bool holds(const ast::Expression& condition);

  void count_rows(std::int64_t rows, bool changed);

  // settings.cpp
  void change_setting(const ast::Command& command);
  void set_switch(const std::string& option, bool on);
  void set_language(const std::string& name);
  void use_database(const ast::Name& name);

  // modules.cpp
  // Runs a body in a frame of its own, and gives that frame as it was at the end.
  Frame enter(Frame frame, std::string_view source, const std::function<void()>& body);
  std::vector<Row> call_function(const ObjectPointer& function, const Row& arguments);
  // As `atomically`, and then fires triggers, all in one transaction.
  void with_triggers(OpenDatabase* written, const std::int64_t& rows,
                     const std::function<void(Binder&)>& work);
  void fire(const Firing& firing, std::int64_t rows);
  void run_trigger(Frame frame, std::int64_t rows);
  std::vector<DefinitionEvent> definition_events();

  // system_procedures.cpp. False if there is none of that name.
  bool call_system_procedure(const ast::Name& name, const std::vector<Argument>& arguments);

  // calls.cpp
  TypedDatum call_procedure(const ast::Name& name, std::vector<Argument> arguments);
  TypedDatum call_as_procedure(const ObjectPointer& function,
                               const std::vector<Argument>& arguments);
  Frame frame_for(const ast::Batch& batch, const ObjectPointer& procedure,
                  const std::vector<Argument>& arguments, std::vector<const Argument*>& matched);
  void call_dynamic(std::vector<Argument> arguments);
  std::int64_t call(const ast::Batch& batch, std::string_view source,
                    const ObjectPointer& procedure, const std::vector<Argument>& arguments);
  static void declare(const ast::Batch& batch, Frame& frame);
  // Those of the current frame.
  void drop_temporaries(bool variables_only);

  // messages.cpp
  void throw_error(const ast::Command& command);
  void raise_error(const ast::Command& command);

  Context& context_;
  Transactions transactions_;
  Results* results_ = nullptr;
  std::string_view source_;
  const ast::Statement* statement_ = nullptr;
  std::string_view statement_text_;
  std::optional<SqlError> first_error_;
  std::int64_t frames_made_ = 0;
  std::int64_t return_value_ = 0;
  int try_depth_ = 0;
  bool feeds_insert_ = false;  // The EXEC of an INSERT … EXEC is running.
  TypedDatum* function_result_ = nullptr;
  std::string label_;  // Where a GOTO is on its way to.
  std::string_view batch_;
  std::size_t batch_offset_ = 0;  // Of its statement that is running, or is calling what is.
};

}  // namespace weir::tsql
