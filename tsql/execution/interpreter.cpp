#include "tsql/execution/interpreter.hpp"

#include <algorithm>

#include "tsql/syntax/parser.hpp"
#include "tsql/values/convert.hpp"

namespace weir::tsql {
namespace {

bool changes_file(const ast::DefineTable& table) { return !table.name.is_temporary(); }
bool changes_file(const ast::AlterTable& alter) { return !alter.table.is_temporary(); }
bool changes_file(const ast::Truncate& truncate) { return !truncate.table.is_temporary(); }

template <class Definition>
bool changes_file(const Definition& /*other*/) {
  return true;
}
bool changes_file(const ast::Drop& drop) {
  return !std::ranges::all_of(drop.names, &ast::Name::is_temporary);
}

// The table that an UPDATE or DELETE names by its alias.
const ast::Name* aliased(const ast::TableSource& source, const std::string& alias) {
  if (source.kind == ast::TableSource::Kind::Named && iequals(source.alias, alias))
    return &source.name;
  for (const ast::TableSource& side : source.sides) {
    if (const ast::Name* name = aliased(side, alias)) return name;
  }
  return nullptr;
}

// The first table that a change writes and that is not temporary; failing that, its target.
const ast::Name& written_by(const ast::Change& change) {
  const ast::Name* source =
      change.from && !change.merge ? aliased(*change.from, change.target.name.text()) : nullptr;
  const ast::Name& target = source ? *source : change.target.name;
  if (!target.is_temporary()) return target;

  for (const ast::Output& output : change.outputs) {
    if (output.into && !output.into->is_temporary()) return *output.into;
  }
  return change.inner && !written_by(*change.inner).is_temporary() ? written_by(*change.inner)
                                                                   : target;
}

template <class... Kinds>
bool is_any(const ast::Statement& statement) {
  return (std::holds_alternative<Kinds>(statement.body) || ...);
}

// Under NOEXEC, SHOWPLAN_TEXT and FMTONLY, little is run but what may switch them off again.
bool is_run(const ast::Statement& statement, const Settings& settings) {
  if (!settings.no_exec && !settings.show_plan && !settings.format_only) return true;
  const auto* command = std::get_if<ast::Command>(&statement.body);
  if (is_any<ast::Block>(statement) ||
      (command && command->kind == ast::Command::Kind::Switch &&
       is_one_of(command->name.object, "NOEXEC SHOWPLAN_TEXT FMTONLY")))
    return true;
  if (settings.no_exec) return false;
  if (settings.show_plan) return is_any<ast::Select>(statement);

  // What a result's columns may depend on.
  const auto* table = std::get_if<ast::DefineTable>(&statement.body);
  const auto* select = std::get_if<ast::Select>(&statement.body);
  return (table && table->name.object.starts_with('@')) || (select && !select->query.into) ||
         is_any<ast::Execute, ast::If, ast::Try, ast::Assign>(statement);
}

// Whether a rollback would have anything of it to undo. Table variables are never rolled back.
bool takes_part_in_transactions(const ast::Statement& statement) {
  if (const auto* select = std::get_if<ast::Select>(&statement.body))
    return select->query.into.has_value();
  if (const auto* change = std::get_if<ast::Change>(&statement.body))
    return !written_by(*change).object.starts_with('@');
  if (const auto* table = std::get_if<ast::DefineTable>(&statement.body))
    return !table->name.object.starts_with('@');
  return !is_any<ast::Block, ast::Assign, ast::If, ast::While, ast::Try, ast::Command,
                 ast::CursorCommand, ast::Execute, ast::Refusal>(statement);
}

// Whether it needs nothing from the database, not even a consistent view of it.
bool is_self_contained(const ast::Expression& expression) {
  using enum ast::Expression::Kind;
  return !expression.query && expression.kind != Function && expression.kind != NextValue &&
         expression.kind != Call && std::ranges::all_of(expression.arguments, is_self_contained);
}

// SQLite words its limits in terms of the SQL that weir wrote.
void reword_limit(Error& error) {
  static constexpr std::pair<std::string_view, std::string_view> limits[] = {
      {"too many columns", "a table or a query of more than 2,000 columns"},
      {"Expression tree is too large", "a condition of more than 10,000 terms"},
      {"statement too long", "a statement whose texts come to 1 GB"},
      {"tables in a join", "a join of more than 64 tables"},
      {"window functions in recursive", "a window function in the recursive part of a query"}};
  for (const auto& [sign, feature] : limits) {
    if (error.code == "SqliteError" && error.message.contains(sign)) error = unsupported(feature);
  }
}

}  // namespace

Interpreter::Interpreter(Context& context) : context_(context), transactions_(context) {
  context.call_function = [this](const ObjectPointer& function, const Row& arguments) {
    return call_function(function, arguments);
  };
  context.warn = [this](Notice notice, const std::string& message) {
    if (results_) results_->warn(notice, message);
  };
  context.print = [this](const std::string& message) {
    if (results_) results_->print(message);
  };
  context.lose = [this](Loss loss, const Cause& cause) {
    if (results_) results_->lose(loss, cause);
  };
}

void Interpreter::run_load(const CatalogObject& table, const std::function<void(Binder&)>& work) {
  Results ignored;
  run_top_level(ignored, [&] {
    if (context_.settings.implicit_transactions && context_.transaction_count == 0)
      transactions_.begin({});
    with_triggers(&context_.database_of(table), 0, work);
  });
}

void Interpreter::run_batch(std::string_view source, std::vector<Parameter>& parameters,
                            Results& results) {
  std::vector<ast::Variable> declared;
  declared.reserve(parameters.size());
  for (const Parameter& parameter : parameters)
    declared.push_back({parameter.name, parameter.value.type});
  const ast::Batch batch = parse_batch(source, context_.user_types(), std::move(declared));
  // A script may step round what is refused. Anything else is better not started.
  if (!context_.runs_script && !batch.refusals.empty()) refuse(batch.refusals[0], source);
  check_options(context_.settings, batch, source);
  // Temporary tables of this frame last for the session; variables end with the batch.
  Frame& frame = context_.frame();
  declare(batch, frame);
  for (const Parameter& parameter : parameters)
    frame.variables.at(parameter.name) = parameter.value;
  const Override running(source_, source);
  batch_ = source;
  frame.cursors.clear();
  drop_temporaries(true);
  run_top_level(results, [&] { run_body(batch); });
  for (Parameter& parameter : parameters) {
    if (parameter.output) parameter.value = frame.variables.at(parameter.name);
  }
}

std::int64_t Interpreter::run_procedure(const ast::Name& name, std::vector<Parameter>& parameters,
                                        Results& results) {
  std::vector<Argument> arguments;
  arguments.reserve(parameters.size());
  for (Parameter& parameter : parameters) {
    const bool has_value = !parameter.is_default && !parameter.table;
    arguments.push_back({.name = parameter.name,
                         .value = has_value ? std::optional(parameter.value) : std::nullopt,
                         .output = parameter.output ? &parameter.value : nullptr,
                         .rows = parameter.table ? &*parameter.table : nullptr});
  }

  TypedDatum result;
  run_top_level(results, [&] { result = call_procedure(name, std::move(arguments)); });
  return result.type.is_integer() && !is_null(result.value) ? as_integer(result.value) : 0;
}

void Interpreter::run_top_level(Results& results, const std::function<void()>& work) {
  const Override receiver(results_, &results);
  first_error_.reset();
  context_.collation = context_.database->collation();
  try {
    work();
  } catch (const Unwind& unwind) {
    results.fail(unwind.error);
    if (!first_error_) first_error_ = unwind.error;
    if (unwind.reach == Reach::Batch && context_.transaction_count > 0) transactions_.roll_back();
  } catch (const Error&) {
    transactions_.note_if_lost();
    throw;
  }
  if (context_.doomed) {
    transactions_.roll_back();
    if (!first_error_) {
      raise(3998,
            "Uncommittable transaction is detected at the end of the batch. The transaction is "
            "rolled back.");
    }
  }
  if (first_error_) throw SqlError(*first_error_);
}

void Interpreter::run_body(const ast::Batch& batch) {
  if (run(batch.statements) == Flow::GoTo)
    refuse(cat("GOTO ", label_, ", whose label is missing or inside another block"));
}

Interpreter::Flow Interpreter::run(const ast::Statements& statements) {
  const auto is_label = [&](const ast::Statement& statement) {
    const auto* command = std::get_if<ast::Command>(&statement.body);
    return command && command->kind == ast::Command::Kind::Label &&
           iequals(command->name.object, label_);
  };
  for (auto next = statements.begin(); next != statements.end(); ++next) {
    const Flow flow = run(*next);
    if (flow == Flow::GoTo) next = std::ranges::find_if(statements, is_label);
    if (flow != Flow::Next && (flow != Flow::GoTo || next == statements.end())) return flow;
  }
  return Flow::Next;
}

Interpreter::Flow Interpreter::run(const ast::Statement& statement) {
  context_.check_stop();
  if (!is_run(statement, context_.settings)) {
    if (context_.settings.no_exec && is_any<ast::DefineTable>(statement))
      context_.skipped_a_table = true;
    return Flow::Next;
  }
  const Override current(statement_, &statement);
  // A part of a statement, such as one index of a DROP INDEX, has no text of its own.
  if (statement.end > 0)
    statement_text_ = source_.substr(statement.offset, statement.end - statement.offset);
  if (context_.frames.size() == 1) batch_offset_ = statement.offset;
  try {
    prepare_transaction(statement);
    return std::visit([&](const auto& body) { return perform(body); }, statement.body);
  } catch (SqlError& error) {
    place(error, statement.offset);
    handle(error, reach_of(error));
    return Flow::Next;
  } catch (Error& error) {
    reword_limit(error);
    place(error, statement.offset);
    throw;
  }
}

void Interpreter::prepare_transaction(const ast::Statement& statement) {
  const Settings& settings = context_.settings;
  if (context_.function_depth > 0 || (!settings.implicit_transactions && !context_.defers_locks))
    return;
  const auto* select = std::get_if<ast::Select>(&statement.body);
  const bool changes = takes_part_in_transactions(statement);

  const bool reads_table = select && (select->query.from || !select->query.operands.empty());
  if (settings.implicit_transactions && context_.transaction_count == 0 && (changes || reads_table))
    transactions_.begin({});
  const bool holds_locks =
      statement.asks_for_locks ||
      (settings.holds_read_locks && !is_any<ast::Block, ast::Command>(statement));
  if (context_.transaction_count > 0 && (changes || holds_locks)) transactions_.engage();
}

// A script's line is that of its own statement, even for a fault in what the statement calls.
void Interpreter::place(Error& error, std::size_t offset) {
  if (!error.excerpt.empty()) return;
  locate(error, source_, offset);
  const ObjectPointer& module = context_.frame().procedure;
  if (auto* raised = dynamic_cast<SqlError*>(&error)) {
    raised->line = error.where.line;
    if (module) raised->procedure = module->name;
  }
  if (module && error.hint.empty())
    error.hint = cat("this is at line ", error.where.line, " of ", module->full_name());
  if (context_.runs_script && context_.frames.size() > 1)
    error.where.line =
        static_cast<std::uint32_t>(std::ranges::count(batch_.substr(0, batch_offset_), '\n') + 1);
}

Interpreter::Reach Interpreter::reach_of(const SqlError& error) const {
  if (error.thrown) return Reach::Batch;
  if (error.number >= 50'000) return Reach::Statement;
  const std::string number = cat(error.number);
  // Faults in the data, and in what a statement finds when it runs.
  if (is_one_of(
          number,
          "201 214 220 232 242 266 313 512 515 517 530 535 537 544 545 547 550 628 4711 6522 8164 "
          "15135 15217 15233 22901 22926 2601 2627 2628 2812 "
          "2501 3701 3726 3902 3903 4701 4712 6401 8115 8134 8144 8145 8162 8178 11728 15248 15335 "
          "16905 "
          "16915 16916 16917 16924")) {
    return context_.settings.xact_abort ? Reach::Batch : Reach::Statement;
  }
  // Failed conversions, and DDL that cannot be done.
  if (is_one_of(
          number,
          "217 235 241 244 245 248 289 295 1505 1767 1776 1778 2705 2714 2760 3623 3930 4901 4902 "
          "281 1205 3609 4832 4863 4864 4866 9400 7119 8114 8169 8170 8672 9812 9818 9819 9820 "
          "9828 13606 13607 13608 13609 "
          "13619 13621 13623 13624 13625 13638")) {
    return Reach::Batch;
  }
  return Reach::Frame;  // What SQL Server finds when it compiles a statement.
}

void Interpreter::handle(SqlError error, Reach reach) {
  context_.last_error = error.number;
  context_.row_count = 0;
  return_value_ = std::min(10 - error.severity, -1);  // Unless a RETURN says otherwise.
  transactions_.keep_identity_gaps();
  if (try_depth_ > 0 || reach != Reach::Statement)
    throw Unwind(std::move(error), reach, context_.frame().id);
  results_->fail(error);
  if (!first_error_) first_error_ = std::move(error);
}

OpenDatabase* Interpreter::database_holding(const ast::Name& table) {
  if (table.is_temporary() || context_.function_depth > 0) return nullptr;
  const ObjectPointer found = context_.find(table);
  return &context_.database_of(found && found->kind == "SYNONYM" ? parse_name(found->source)
                                                                 : table);
}

void Interpreter::atomically(OpenDatabase* written, const std::function<void(Binder&)>& work) {
  if (!written && statement_ && statement_->draws_from_sequence) written = context_.database;
  if (written && context_.transaction_count > 0) transactions_.engage();
  context_.kernels.forgives_arithmetic =
      !context_.settings.ansi_warnings && !context_.settings.arith_abort;

  const bool stands_alone = context_.transaction_count == 0 && context_.function_depth == 0;
  if (stands_alone) context_.used_identities.clear();
  Atomic atomic(context_, written);
  Binder binder(context_, statement_ ? statement_->max_recursion : 100);
  try {
    work(binder);
  } catch (Error& error) {
    // An offset from a default or a check is into another text, and is mostly before the statement.
    if (statement_ && binder.fault_offset >= statement_->offset) place(error, *binder.fault_offset);
    throw;
  }
  atomic.commit();
  if (stands_alone) context_.used_identities.clear();
}

TypedDatum Interpreter::evaluate(const ast::Expression& expression) {
  if (is_self_contained(expression) && context_.settings.ansi_warnings) {
    context_.kernels.forgives_arithmetic = false;
    return Binder(context_).evaluate(expression);
  }

  TypedDatum result;
  atomically(nullptr, [&](Binder& binder) { result = binder.evaluate(expression); });
  return result;
}

Datum Interpreter::evaluate_as(const ast::Expression& expression, const Type& type) {
  const auto [from, value, from_client] = evaluate(expression);
  check_conversion(from, type, false);
  return convert(value, from, type, {}, context_.settings.date_order);
}

bool Interpreter::holds(const ast::Expression& condition) {
  const bool result = evaluate(condition).value == Datum(std::int64_t{1});
  count_rows(0, false);
  return result;
}

void Interpreter::count_rows(std::int64_t rows, bool changed) {
  context_.row_count = rows;
  context_.last_error = 0;
  if (changed && !context_.settings.no_count) results_->affected(rows);
}

Interpreter::Flow Interpreter::perform(const ast::Block& block) {
  if (!block.is_atomic || context_.function_depth > 0) return run(block.body);

  const bool is_own = context_.transaction_count == 0;
  const std::string savepoint = cat("atomic block ", context_.frame().id);
  is_own ? transactions_.begin({}) : transactions_.save(savepoint);
  try {
    const Override ends_at_first_error(try_depth_, try_depth_ + 1);
    const Flow flow = run(block.body);
    if (is_own) transactions_.commit();
    return flow;
  } catch (const Unwind& unwind) {
    transactions_.roll_back(is_own ? "" : savepoint);
    throw Unwind(unwind.error, Reach::Frame, context_.frame().id);
  }
}

Interpreter::Flow Interpreter::perform(const ast::LoadFiles& load) {
  std::int64_t rows = 0;
  with_triggers(database_holding(load.table), rows,
                [&](Binder& binder) { rows = tsql::run_load(binder, load); });
  count_rows(rows, true);
  return Flow::Next;
}

Interpreter::Flow Interpreter::perform(const ast::If& choice) {
  // Either branch may be the one that returns rows.
  if (context_.settings.format_only) {
    run(choice.then);
    return run(choice.otherwise);
  }
  return run(holds(choice.condition) ? choice.then : choice.otherwise);
}

Interpreter::Flow Interpreter::perform(const ast::While& loop) {
  while (holds(loop.condition)) {
    const Flow flow = run(loop.body);
    if (flow == Flow::Return || flow == Flow::GoTo) return flow;
    if (flow == Flow::Break) break;
  }
  return Flow::Next;
}

Interpreter::Flow Interpreter::perform(const ast::Try& guarded) {
  std::vector<SqlError> caught = context_.caught;
  try {
    const Override inside(try_depth_, try_depth_ + 1);
    return run(guarded.body);
  } catch (const Unwind& unwind) {
    if (unwind.reach == Reach::Frame && unwind.frame == context_.frame().id) throw;
    const bool dooms =
        unwind.reach == Reach::Batch && (context_.settings.xact_abort || !unwind.error.thrown);
    if (dooms && context_.transaction_count > 0) context_.doomed = true;
    caught.push_back(unwind.error);
  }
  const Override handling(context_.caught, std::move(caught));
  return run(guarded.handler);
}

Interpreter::Flow Interpreter::perform(const ast::Assign& assignment) {
  TypedDatum& variable = context_.frame().variables.at(assignment.variable);
  variable.value = evaluate_as(assignment.value, variable.type);
  count_rows(1, false);
  return Flow::Next;
}

Interpreter::Flow Interpreter::perform(const ast::Select& select) {
  if (context_.settings.show_plan) {
    atomically(nullptr, [&](Binder& binder) { show_plan(binder, select.query, *results_); });
    return Flow::Next;
  }
  const auto& into = select.query.into;
  std::int64_t rows = 0;
  with_triggers(into ? database_holding(*into) : nullptr, 0,
                [&](Binder& binder) { rows = run_select(binder, select.query, *results_); });
  count_rows(rows, into.has_value());
  return Flow::Next;
}

Interpreter::Flow Interpreter::perform(const ast::Change& change) {
  Collector executed(*results_);
  if (change.execute) {
    if (feeds_insert_) raise(8164, "An INSERT EXEC statement cannot be nested.");
    const Override feeding(feeds_insert_, true);
    const Override<Results*> diverted(results_, &executed);
    perform(*change.execute);
  }
  std::int64_t rows = 0;
  with_triggers(database_holding(written_by(change)), rows, [&](Binder& binder) {
    rows = run_change(binder, change, executed.sets, *results_);
  });
  count_rows(rows, true);
  results_->end();
  return Flow::Next;
}

Interpreter::Flow Interpreter::perform(const ast::CursorCommand& command) {
  atomically(nullptr, [&](Binder& binder) { run_cursor_command(binder, command, *results_); });
  count_rows(command.kind == ast::CursorCommand::Kind::Fetch && context_.fetch_status == 0 ? 1 : 0,
             false);
  return Flow::Next;
}

Interpreter::Flow Interpreter::perform(const ast::Refusal& refusal) {
  Refused error(refusal.feature);
  place(error, refusal.offset);
  throw Refused(error);
}

template <class Definition>
Interpreter::Flow Interpreter::perform(const Definition& definition) {
  with_triggers(changes_file(definition) ? context_.database : nullptr, 0,
                [&](Binder& binder) { define(binder, definition); });
  count_rows(0, false);
  return Flow::Next;
}

Interpreter::Flow Interpreter::perform(const ast::Command& command) {
  using enum ast::Command::Kind;
  const auto argument = [&](const Type& type) {
    return command.arguments.empty() ? Datum() : evaluate_as(command.arguments[0], type);
  };
  const auto number = [&](TypeId id) {
    const Datum value = argument(Type::of(id));
    return is_null(value) ? 0 : as_integer(value);
  };
  const auto transaction = [&] {
    return command.arguments.empty() ? command.name.object
                                     : display(argument(text_type(true)), text_type(true));
  };
  switch (command.kind) {
    case Label: return Flow::Next;
    case GoTo: label_ = command.name.object; return Flow::GoTo;
    case Break: return Flow::Break;
    case Continue: return Flow::Continue;
    case Return:
      if (function_result_) {
        function_result_->value = argument(function_result_->type);
      } else if (!command.arguments.empty()) {
        return_value_ = number(TypeId::Int);
      }
      return Flow::Return;
    case Use: use_database(command.name); break;
    case Print: {
      const auto [type, value, from_client] = evaluate(command.arguments[0]);
      results_->print(is_null(value) ? "" : display(value, type));
      break;
    }
    case Throw: throw_error(command); break;
    case RaiseError: raise_error(command); break;
    case WaitFor: sleep_thread(number(TypeId::Time), context_.stop); break;
    case Begin:
      if (context_.settings.implicit_transactions && context_.transaction_count == 0)
        transactions_.begin({});
      transactions_.begin(transaction());
      break;
    case Commit: transactions_.commit(); break;
    case Rollback: transactions_.roll_back(transaction()); break;
    case Save: transactions_.save(transaction()); break;
    case Reseed: {
      const Datum text = argument(text_type(true));
      const ast::Name name = is_null(text) ? command.name : parse_name(as_string(text));
      const Datum value = command.arguments.size() > 1
                              ? evaluate_as(command.arguments[1], Type::of(TypeId::BigInt))
                              : Datum();
      atomically(database_holding(name), [&](Binder&) {
        reseed(context_, name, is_null(value) ? std::nullopt : std::optional(as_integer(value)));
      });
      break;
    }
    default: change_setting(command);
  }
  count_rows(0, false);
  return Flow::Next;
}

}  // namespace weir::tsql
