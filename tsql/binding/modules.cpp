#include <algorithm>

#include "tsql/binding/binder.hpp"
#include "tsql/binding/partitions.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/packed_rows.hpp"

// Uses of the user's views, functions and sequences.
namespace weir::tsql {
namespace {

// The query of a view or an inline function is bound in place. It sees neither the caller's common
// tables nor the schema of the caller's procedure.
Relation bind_in_place(Binder& binder, const CatalogObject& object,
                       const NameMap<Typed>& parameters) {
  Context& context = binder.context;
  const ast::Module& module = context.module(object);
  if (module.refusal) refuse(cat(module.refusal->feature, ", which ", object.full_name(), " uses"));
  if (binder.view_depth >= 32)
    raise(
        217,
        "Maximum stored procedure, function, trigger, or view nesting level exceeded (limit 32).");
  const Override depth(binder.view_depth, binder.view_depth + 1);
  const Override hidden(binder.common_tables, {});
  const Override given(binder.parameters, &parameters);
  const Override place(binder.fault_offset, {});  // It would be an offset into the module's text.
  const Override home(context.database, &context.database_of(object));
  context.frames.push_back({.id = -1, .procedure = std::make_shared<CatalogObject>(object)});
  for (const ast::Variable& parameter : module.body.parameters) {
    if (parameter.table)
      pass_table(context.frame(), parameter.name, *parameters.at(parameter.name).constant);
  }
  try {
    Relation relation = bind_query(binder, module.query);
    name_columns(relation, module.columns, object.name);
    for (std::size_t i = 0; module.checks_changes && i < relation.bases.size(); ++i)
      relation.bases[i].checks.push_back(
          cat("SELECT 1 FROM (", relation.sql(true), ") WHERE r", i, " = ?1"));
    for (BaseRow& base : relation.bases) base.views.push_back(object.id);
    context.frames.pop_back();
    return relation;
  } catch (...) {
    context.frames.pop_back();
    throw;
  }
}

std::vector<Typed> bind_arguments(Binder& binder, const CatalogObject& function,
                                  const std::vector<ast::Expression>& given, Scope& scope) {
  const ast::Module& module = binder.context.module(function);
  if (module.refusal)
    refuse(cat(module.refusal->feature, ", which ", function.full_name(), " uses"));
  const auto& parameters = module.body.parameters;
  if (given.size() > parameters.size())
    raise(8144, cat("Procedure or function ", function.full_name(),
                    " has too many arguments specified."));
  if (given.size() < parameters.size())
    raise(313,
          cat("An insufficient number of arguments were supplied for the procedure or function ",
              function.full_name(), "."));
  binder.calls_modules = true;
  std::vector<Typed> arguments;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (parameters[i].table) {
      if (given[i].kind != ast::Expression::Kind::Variable || !given[i].flag)
        raise(206, cat("Operand type clash: ", parameters[i].name, " takes a table."));
      const ObjectPointer table = binder.context.table({.object = given[i].text});
      arguments.push_back(binder.constant(text_type(true), cat(table->schema, " ", table->name)));
      continue;
    }
    const bool defaulted = given[i].kind == ast::Expression::Kind::Default;
    const Typed value = binder.value(
        defaulted ? parameters[i].default_value.value_or(ast::Expression()) : given[i], scope);
    arguments.push_back(binder.converted(value, parameters[i].type));
    arguments.back().collating = {};
    arguments.back().access = Access::Computed;
  }
  return arguments;
}

Datum draw(Context& context, const ObjectPointer& object) {
  const Sequence& sequence = object->sequence;
  const auto last = context.catalog_of(*object).counter(object->id);
  Int128 next = last ? Int128{*last} + sequence.step : sequence.start;
  if (next > sequence.most || next < sequence.least) {
    if (!sequence.cycles) {
      raise(11728, cat("The sequence object '", object->name,
                       "' has reached its minimum or maximum value. "
                       "Restart the sequence object to allow new values to be generated."));
    }
    next = sequence.step > 0 ? sequence.least : sequence.most;
  }
  const auto value = static_cast<std::int64_t>(next);
  context.catalog_of(*object).set_counter(object->id, value);
  context.used_identities[object] = value;
  return convert(value, Type::of(TypeId::BigInt), object->columns[0].type);
}

}  // namespace

Relation bind_view(Binder& binder, const CatalogObject& view) {
  return bind_in_place(binder, view, {});
}

Typed bind_user_function(Binder& binder, const ast::Expression& call, Scope& scope) {
  if (auto method = bind_as_method(binder, call, scope)) return std::move(*method);
  if (iequals(call.qualifier.schema, "$PARTITION")) {
    check_count(call, 1, 1);
    return bind_partition_number(binder, call.qualifier.object,
                                 binder.value(call.arguments[0], scope));
  }

  Context& context = binder.context;
  const ObjectPointer function = context.resolve(call.qualifier);
  if (!function || function->code != "FN") {
    raise(4121, cat("Cannot find either column \"", call.qualifier.schema,
                    "\" or the user-defined function or aggregate \"", call.qualifier.text(),
                    "\", or the name is ambiguous."));
  }
  const ast::Module& module = context.module(*function);
  return binder.apply_later(cat("function ", function->store, function->id), module.returns,
                            bind_arguments(binder, *function, call.arguments, scope),
                            [&context, &module, function](Arguments values) -> Datum {
                              if (module.null_on_null && std::ranges::any_of(values, is_null))
                                return {};
                              return context.call_function(function,
                                                           {values.begin(), values.end()})[0][0];
                            });
}

Relation bind_inline_call(Binder& binder, const CatalogObject& function,
                          const std::vector<ast::Expression>& arguments, Scope& outer) {
  const std::vector<Typed> values = bind_arguments(binder, function, arguments, outer);
  NameMap<Typed> parameters;
  for (std::size_t i = 0; i < values.size(); ++i)
    parameters[binder.context.module(function).body.parameters[i].name] = values[i];
  return bind_in_place(binder, function, parameters);
}

void pass_table(Frame& frame, const std::string& parameter, const Datum& argument) {
  const std::string& place = as_string(argument);
  const std::size_t space = place.find(' ');
  frame.passed_tables[parameter] = {parse_integer(place.substr(0, space)).value(),
                                    place.substr(space + 1)};
}

Relation bind_user_table_function(Binder& binder, const ast::TableSource& from, Scope& outer) {
  Context& context = binder.context;
  const ObjectPointer function = context.resolve(from.name);
  if (!function || !is_one_of(function->code, "IF TF")) {
    if (iequals(from.name.schema, "sys") ||
        is_one_of(from.name.object, "fn_my_permissions fn_helpcollations"))
      refuse("the table function " + from.name.text());
    if (function && function->code != "FN")
      raise(215, cat("Parameters supplied for object '", from.name.text(),
                     "' which is not a function."));
    raise(208, cat("Invalid object name '", from.name.text(), "'."));
  }
  if (function->code == "IF") return bind_inline_call(binder, *function, from.arguments, outer);

  const ast::Module& module = context.module(*function);
  const std::vector<Typed> arguments = bind_arguments(binder, *function, from.arguments, outer);
  std::vector<ResultColumn> columns;
  for (const ast::ColumnDefinition& column : module.result.columns) {
    if (!column.computed.empty()) refuse("computed columns in a function's result");
    columns.push_back({column.name, column.type});
  }
  const Typed rows = binder.apply_later(
      cat("function ", function->store, function->id), Type::of(TypeId::VarBinary), arguments,
      [&context, function, columns](Arguments values) {
        return pack_rows(context.call_function(function, {values.begin(), values.end()}), columns);
      });
  return unpacked(binder, columns, rows.sql);
}

Typed bind_next_value(Binder& binder, const ast::Expression& next, Scope& scope) {
  const ast::Name& name = next.qualifier;
  const ObjectPointer sequence = binder.context.find(name);
  if (!sequence) raise(208, cat("Invalid object name '", name.text(), "'."));
  if (sequence->kind != "SEQUENCE")
    raise(11726, cat("Object '", name.text(), "' is not a sequence object."));
  binder.calls_modules = true;
  if (next.over) {
    // Whichever row comes first, the nth in the order gets the nth value.
    const Typed place = binder.value(
        {.kind = ast::Expression::Kind::Call, .text = "ROW_NUMBER", .over = next.over}, scope);
    return binder.apply_later(
        cat("draw ", sequence->id), sequence->columns[0].type, {place},
        [&context = binder.context, sequence, drawn = std::make_shared<Row>()](Arguments a) {
          while (std::ssize(*drawn) < as_integer(a[0])) drawn->push_back(draw(context, sequence));
          return (*drawn)[static_cast<std::size_t>(as_integer(a[0]) - 1)];
        });
  }
  return binder.apply_for_each_row(
      sequence->columns[0].type,
      [&context = binder.context, sequence] { return draw(context, sequence); });
}

std::vector<ast::Refusal> refusals_in(const ast::Batch& batch) {
  std::vector<ast::Refusal> refusals = batch.refusals;
  for (const auto& [offset, name, is_function] : batch.uses) {
    if (is_function ? !is_builtin(name.object)
                    : !is_system_view(name) && !is_system_table_function(name.object))
      refusals.push_back(
          {offset, cat(is_function ? "the function " : "the system view ", name.text())});
  }
  std::ranges::sort(refusals, {}, &ast::Refusal::offset);
  return refusals;
}

}  // namespace weir::tsql
