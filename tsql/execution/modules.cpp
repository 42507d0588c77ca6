#include <algorithm>

#include "tsql/execution/interpreter.hpp"

// The part of the interpreter that runs functions and triggers.
namespace weir::tsql {

Frame Interpreter::enter(Frame frame, std::string_view source, const std::function<void()>& body) {
  constexpr std::size_t max_nesting = 32;
  if (context_.frames.size() > max_nesting)
    raise(
        217,
        "Maximum stored procedure, function, trigger, or view nesting level exceeded (limit 32).");
  const Override running(source_, source);
  const Override settings(context_.settings, context_.settings);
  const Override result(function_result_, {});
  const Override home(context_.database, frame.procedure ? &context_.database_of(*frame.procedure)
                                                         : context_.database);
  context_.frames.push_back(std::move(frame));
  try {
    body();
    if (context_.function_depth == 0) drop_temporaries(false);
  } catch (...) {
    // Its temporary tables can no longer be reached, and go when the session does.
    context_.frames.pop_back();
    throw;
  }
  frame = std::move(context_.frame());
  context_.frames.pop_back();
  return frame;
}

// No table can be dropped while the calling query runs. So a function's table variables are filed
// under its text and depth, and emptied for the next call.
std::vector<Row> Interpreter::call_function(const ObjectPointer& function, const Row& arguments) {
  const ast::Module& module = context_.module(*function);
  Frame frame{-static_cast<std::int64_t>((std::hash<std::string>()(function->source) >> 8U) +
                                         context_.frames.size() + 2),
              function};
  declare(module.body, frame);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ast::Variable& parameter = module.body.parameters[i];
    if (parameter.table) pass_table(frame, parameter.name, arguments[i]);
    if (!parameter.table) frame.variables.at(parameter.name).value = arguments[i];
  }

  Collector silent(*results_);
  const Override<Results*> receiver(results_, &silent);
  const Override depth(context_.function_depth, context_.function_depth + 1);
  const Override guarded(try_depth_, try_depth_ + 1);  // So that the first fault ends it.
  const Override row_count(context_.row_count, context_.row_count);
  const Override returned(return_value_, return_value_);
  const Override statement(statement_, {});
  TypedDatum value{module.returns};
  std::vector<Row> rows;
  const auto body = [&] {
    for (const ObjectPointer& table :
         context_.has_temporaries() ? context_.catalog(true).all() : std::vector<ObjectPointer>()) {
      if (table->schema != cat(context_.frame().id)) continue;
      context_.connection.execute("DELETE FROM " + table->sql());
      context_.catalog(true).set_counter(table->id, std::nullopt);
    }
    function_result_ = &value;
    if (function->code == "TF")
      atomically(nullptr, [&](Binder& binder) { define(binder, module.result); });
    run_body(module.body);
    rows = {{value.value}};
    if (function->code != "TF") return;
    const ast::Query all{.items = {{{ast::Expression::Kind::Star}}},
                         .from = ast::TableSource{.name = module.result.name}};
    atomically(nullptr,
               [&](Binder& binder) { rows = read_all(context_, bind_query(binder, all)).rows; });
  };
  try {
    enter(std::move(frame), function->source, body);
  } catch (const Unwind& unwind) {
    throw SqlError(unwind.error);
  }
  return rows;
}

std::vector<DefinitionEvent> Interpreter::definition_events() {
  const bool is_heard = std::ranges::contains(context_.catalog().triggers(), database_entry,
                                              &CatalogObject::parent_id);
  if (!is_heard || !statement_) return {};
  return events_of(context_, *statement_, statement_text_);
}

void Interpreter::with_triggers(OpenDatabase* written, const std::int64_t& rows,
                                const std::function<void(Binder&)>& work) {
  if (!written || written->catalog.triggers().empty()) return atomically(written, work);
  const std::vector<DefinitionEvent> events = definition_events();
  const std::vector<ObjectPointer> listeners = context_.catalog().triggers();
  const bool own = context_.transaction_count == 0;
  if (own) transactions_.begin({});
  bool has_worked = false;
  try {
    context_.firings.clear();
    atomically(written, work);
    has_worked = true;
    for (const Firing& firing : std::exchange(context_.firings, {})) fire(firing, rows);
    for (const DefinitionEvent& event : events) {
      for (const ObjectPointer& trigger : listeners) {
        const bool hears =
            trigger->enabled && event.is_among(context_.module(*trigger).definition_events);
        if (hears && context_.frame().procedure != trigger && context_.catalog().find(trigger->id))
          run_trigger({.id = ++frames_made_, .procedure = trigger, .event_data = &event.data}, 0);
      }
    }
    if (own) transactions_.commit();
  } catch (...) {
    if (own && context_.transaction_count > 0) transactions_.roll_back();
    context_.doomed = context_.doomed || (has_worked && context_.transaction_count > 0);
    throw;
  }
}

void Interpreter::fire(const Firing& firing, std::int64_t rows) {
  Catalog& catalog = context_.catalog_of(*firing.table);
  const bool may_recur = catalog.database()->options.contains("RECURSIVE_TRIGGERS");
  for (const ObjectPointer& trigger : catalog.triggers()) {
    const bool is_running =
        context_.frame().firing && context_.frame().procedure->sql() == trigger->sql();
    if (trigger->parent_id != firing.table->id || !trigger->enabled || (is_running && !may_recur))
      continue;

    const ast::Module& module = context_.module(*trigger);
    if (module.runs_instead != firing.is_instead ||
        !std::ranges::contains(module.events, firing.event))
      continue;
    run_trigger({.id = ++frames_made_, .procedure = trigger, .firing = &firing},
                std::max({rows, std::ssize(firing.inserted), std::ssize(firing.deleted)}));
  }
}

void Interpreter::run_trigger(Frame frame, std::int64_t rows) {
  const ObjectPointer trigger = frame.procedure;
  const ast::Module& module = context_.module(*trigger);
  declare(module.body, frame);
  const Override returned(return_value_, return_value_);
  try {
    enter(std::move(frame), trigger->source, [&] {
      context_.settings.xact_abort = true;
      context_.row_count = rows;
      run_body(module.body);
    });
  } catch (const Unwind& unwind) {
    throw Unwind(unwind.error, Reach::Batch, unwind.frame);
  }
  if (context_.transaction_count == 0)
    raise(3609, "The transaction ended in the trigger. The batch has been aborted.");
}

}  // namespace weir::tsql
