#include <algorithm>

#include "tsql/execution/interpreter.hpp"
#include "tsql/syntax/parser.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/convert.hpp"

// The part of the interpreter that calls procedures and dynamic SQL.
namespace weir::tsql {
namespace {

// Gives result sets the names and types that WITH RESULT SETS asks for.
class Reshaper final : public Relay {
public:
  Reshaper(Results& outer, const std::vector<std::vector<ResultColumn>>& shapes)
      : Relay(outer), shapes_(shapes) {}

  void begin(const std::vector<ResultColumn>& columns) override {
    if (++sent_ > shapes_.size())
      mismatch(11535, cat(shapes_.size(),
                          " result set(s), and the statement tried to send more than this"));
    if (columns.size() != shape().size())
      mismatch(11537, cat(shape().size(), " column(s) for result set number ", sent_,
                          ", but the statement sent ", columns.size(), " column(s) at run time"));
    for (std::size_t i = 0; i < columns.size(); ++i)
      check_conversion(columns[i].type, shape()[i].type, true);
    given_ = columns;
    outer_.begin(shape());
  }

  bool row(const Row& values) override {
    Row row;
    for (std::size_t i = 0; i < values.size(); ++i)
      row.push_back(convert(values[i], given_[i].type, shape()[i].type));
    return outer_.row(row);
  }

  void affected(std::int64_t rows) override { outer_.affected(rows); }
  void end() override { outer_.end(); }

  void finish() const {
    if (sent_ < shapes_.size())
      mismatch(11536, cat(shapes_.size(), " result set(s), but the statement only sent ", sent_,
                          " at run time"));
  }

private:
  [[nodiscard]] const std::vector<ResultColumn>& shape() const { return shapes_[sent_ - 1]; }
  static void mismatch(int number, const std::string& text) {
    raise(number, cat("EXECUTE statement failed because its WITH RESULT SETS clause specified ",
                      text, "."));
  }

  const std::vector<std::vector<ResultColumn>>& shapes_;
  std::vector<ResultColumn> given_;
  std::size_t sent_ = 0;
};

Datum passed(const TypedDatum& argument, const Type& to, DateOrder order = {}) {
  check_conversion(argument.type, to, false);
  try {
    return convert(argument.value, argument.type, to, {}, order);
  } catch (const SqlError& error) {
    raise(8114, cat("Error converting data type ", argument.type.name(), " to ", to.name(), "."),
          error.hint);
  }
}

}  // namespace

namespace {

// A client sends a table's rows with all its columns. Those that it leaves to defaults have no
// type.
void fill_table(Binder& binder, const ast::DefineTable& definition, const ResultSet& given) {
  const ObjectPointer table = binder.context.table(definition.name);
  if (!given.columns.empty() && given.columns.size() != table->columns.size())
    raise(500, cat("Trying to pass a table-valued parameter with ", given.columns.size(),
                   " column(s) where the corresponding user-defined table type requires ",
                   table->columns.size(), " column(s)."));

  Assignments assignments;
  for (std::size_t i = 0; i < given.columns.size(); ++i) {
    if (given.columns[i].type.is_null() || !table->columns[i].is_writable()) continue;
    check_conversion(given.columns[i].type, table->columns[i].type, false);
    assignments.push_back({i, given.columns[i].type});
  }
  TableWriter writer(binder, table, "INSERT");
  for (const Row& row : given.rows) {
    Row values;
    for (const Assignment& assignment : assignments) values.push_back(row[assignment.column]);
    writer.insert(assignments, values);
  }
  writer.finish();
}

}  // namespace

void Interpreter::declare(const ast::Batch& batch, Frame& frame) {
  frame.variables.clear();
  for (const auto* list : {&batch.parameters, &batch.variables}) {
    for (const ast::Variable& variable : *list)
      frame.variables[variable.name] = {variable.type, {}};
  }
}

void Interpreter::drop_temporaries(bool variables_only) {
  if (!context_.has_temporaries()) return;
  for (const ObjectPointer& table : context_.catalog(true).all()) {
    if (table->schema == cat(context_.frame().id) &&
        (!variables_only || table->name.starts_with('@'))) {
      drop_object(context_, *table);
    }
  }
}

Interpreter::Flow Interpreter::perform(const ast::Execute& call) {
  std::vector<Argument> arguments;
  for (const ast::Argument& argument : call.arguments) {
    if (argument.value.kind == ast::Expression::Kind::Variable && argument.value.flag) {
      arguments.push_back(
          {.name = argument.parameter, .table = context_.table({.object = argument.value.text})});
      continue;
    }
    const bool use_default = argument.value.kind == ast::Expression::Kind::Default;
    arguments.push_back(
        {argument.parameter, use_default ? std::nullopt : std::optional(evaluate(argument.value)),
         argument.output ? &context_.frame().variables.at(argument.value.text) : nullptr});
  }
  const Type text = text_type(true);
  const Datum given = call.name_or_text ? evaluate_as(*call.name_or_text, text) : Datum();
  Reshaper reshaper(*results_, call.result_sets);
  const Override<Results*> receiver(results_, call.result_sets.empty() ? results_ : &reshaper);
  try {
    if (call.is_text) {
      call_dynamic({{"", TypedDatum{text, given}}});
      reshaper.finish();
      return Flow::Next;
    }
    const ast::Name name = call.name_or_text ? parse_name(display(given, text)) : call.procedure;
    const TypedDatum result = call_procedure(name, std::move(arguments));
    reshaper.finish();
    if (!call.result_variable.empty()) {
      TypedDatum& variable = context_.frame().variables.at(call.result_variable);
      variable.value = passed(result, variable.type);
    }
  } catch (const Unwind& unwind) {
    // What ends the callee is, for the caller, one failed statement.
    if (unwind.reach != Reach::Frame) throw;
    handle(unwind.error, context_.settings.xact_abort ? Reach::Batch : Reach::Statement);
  }
  return Flow::Next;
}

TypedDatum Interpreter::call_procedure(const ast::Name& name, std::vector<Argument> arguments) {
  const auto status = [](std::int64_t number) { return TypedDatum{Type::of(TypeId::Int), number}; };
  const bool is_of_server = is_one_of(name.database, "master msdb tempdb");
  if (iequals(name.object, "sp_executesql")) {
    const Override there(context_.database,
                         is_of_server ? context_.database : &context_.database_of(name));
    call_dynamic(std::move(arguments));
    return status(0);
  }

  const ObjectPointer procedure = is_of_server ? nullptr : context_.resolve(name);
  if (!procedure || procedure->kind != "PROCEDURE") {
    if (procedure && procedure->code == "FN") return call_as_procedure(procedure, arguments);
    const Override there(context_.database,
                         is_of_server ? context_.database : &context_.database_of(name));
    if (call_system_procedure(name, arguments)) return status(0);
    std::vector<std::string> names;
    for (const ObjectPointer& object : context_.catalog().all()) {
      if (object->kind == "PROCEDURE")
        names.push_back(name.schema.empty() ? object->name : object->full_name());
    }
    raise(2812, cat("Could not find stored procedure '", name.text(), "'."),
          suggest(name.text(), names));
  }
  const ast::Module& module = context_.module(*procedure);
  if (module.refusal)
    refuse(cat(module.refusal->feature, ", which ", procedure->full_name(), " uses"));
  return status(call(module.body, procedure->source, procedure, arguments));
}

TypedDatum Interpreter::call_as_procedure(const ObjectPointer& function,
                                          const std::vector<Argument>& arguments) {
  const ast::Module& module = context_.module(*function);
  if (module.refusal)
    refuse(cat(module.refusal->feature, ", which ", function->full_name(), " uses"));
  std::vector<const Argument*> matched;
  const Frame frame = frame_for(module.body, function, arguments, matched);
  Row values;
  for (const ast::Variable& parameter : module.body.parameters) {
    if (parameter.table) refuse("EXEC of a function that takes a table");
    values.push_back(frame.variables.at(parameter.name).value);
  }

  TypedDatum result{module.returns};
  if (module.null_on_null && std::ranges::any_of(values, is_null)) return result;
  atomically(nullptr, [&](Binder&) { result.value = call_function(function, values)[0][0]; });
  return result;
}

// The first argument is the SQL, and the second declares the parameters that the rest are for.
void Interpreter::call_dynamic(std::vector<Argument> arguments) {
  std::vector<std::string> texts;
  for (; texts.size() < 2 && !arguments.empty(); arguments.erase(arguments.begin())) {
    const auto& given = arguments[0].value;
    if (!given || !(given->type.is_unicode() || given->type.is_null())) {
      raise(214,
            cat("Procedure expects parameter '", texts.empty() ? "@statement" : "@params",
                "' of type 'ntext/nchar/nvarchar'."),
            "write N before the quote");
    }
    texts.push_back(is_null(given->value) ? "" : as_string(given->value));
  }
  texts.resize(2);
  ast::Batch batch;
  try {
    batch = parse_batch(texts[0], context_.user_types(),
                        parse_parameters(texts[1], context_.user_types()));
  } catch (const SqlError& error) {
    throw Unwind(error, Reach::Frame, -1);
  }
  call(batch, texts[0], nullptr, arguments);
}

// `matched` gets the argument for each parameter, or null.
Frame Interpreter::frame_for(const ast::Batch& batch, const ObjectPointer& procedure,
                             const std::vector<Argument>& arguments,
                             std::vector<const Argument*>& matched) {
  const std::string callee = procedure ? procedure->name : "sp_executesql";
  const auto& parameters = batch.parameters;
  if (arguments.size() > parameters.size()) {
    raise(8144, cat("Procedure or function ", callee, " has too many arguments specified."));
  }
  Frame frame{++frames_made_, procedure};
  declare(batch, frame);
  matched.assign(parameters.size(), nullptr);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& name = arguments[i].name;
    const auto named = std::ranges::find_if(
        parameters, [&](const ast::Variable& p) { return same_name(p.name, name); });
    if (!name.empty() && named == parameters.end()) {
      raise(8145, cat(name, " is not a parameter for procedure ", callee, "."),
            suggest(name, names_of(parameters)));
    }
    const std::size_t place =
        name.empty() ? i : static_cast<std::size_t>(named - parameters.begin());
    if (matched[place])
      raise(8143, cat("Parameter '", parameters[place].name, "' was supplied multiple times."));
    matched[place] = &arguments[i];
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const ast::Variable& parameter = parameters[i];
    const ObjectPointer table = matched[i] ? matched[i]->table : nullptr;
    const bool is_table = table || (matched[i] && matched[i]->rows);
    if (is_table ? !parameter.table : parameter.table && matched[i] && matched[i]->value)
      raise(206, cat("Operand type clash: ", parameter.name,
                     is_table ? " takes no table." : " takes a table."));
    if (table)
      frame.passed_tables[parameter.name] = {parse_integer(table->schema).value(), table->name};
    if (parameter.table) continue;
    const bool given = matched[i] && matched[i]->value;
    if (!given && !parameter.default_value) {
      raise(procedure ? 201 : 8178, cat("Procedure or function '", callee, "' expects parameter '",
                                        parameter.name, "', which was not supplied."));
    }
    if (matched[i] && matched[i]->output && !parameter.output) {
      raise(8162, cat("The formal parameter \"", parameter.name,
                      "\" was not declared as an OUTPUT parameter, but the actual parameter passed "
                      "in requested output."));
    }
    frame.variables.at(parameter.name).value =
        passed(given ? *matched[i]->value : evaluate(*parameter.default_value), parameter.type,
               context_.settings.date_order);
  }
  return frame;
}

std::int64_t Interpreter::call(const ast::Batch& batch, std::string_view source,
                               const ObjectPointer& procedure,
                               const std::vector<Argument>& arguments) {
  const auto& parameters = batch.parameters;
  std::vector<const Argument*> matched;
  Frame frame = frame_for(batch, procedure, arguments, matched);

  const std::int64_t transactions = context_.transaction_count;
  const Override result(return_value_, std::int64_t{0});
  frame = enter(std::move(frame), source, [&] {
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (!parameters[i].table || context_.frame().passed_tables.contains(parameters[i].name))
        continue;
      atomically(nullptr, [&](Binder& binder) {
        define(binder, *parameters[i].table);
        if (matched[i] && matched[i]->rows)
          fill_table(binder, *parameters[i].table, *matched[i]->rows);
      });
    }
    run_body(batch);
  });
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    TypedDatum* output = matched[i] ? matched[i]->output : nullptr;
    if (output) output->value = passed(frame.variables.at(parameters[i].name), output->type);
  }
  if (context_.transaction_count != transactions && !context_.settings.implicit_transactions) {
    raise(266, cat("Transaction count after EXECUTE indicates a mismatching number of BEGIN and "
                   "COMMIT statements. "
                   "Previous count = ",
                   transactions, ", current count = ", context_.transaction_count, "."));
  }
  return return_value_;
}

}  // namespace weir::tsql
