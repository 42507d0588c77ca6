#include <algorithm>
#include <variant>

#include "tsql/binding/binder.hpp"
#include "tsql/binding/system_views.hpp"
#include "tsql/binding/type_facts.hpp"

// What a batch's first result set would be like, without running it.
namespace weir::tsql {
namespace {

std::optional<Relation> first_result(Binder& binder, const ast::Batch& batch,
                                     const ObjectPointer& procedure);

std::optional<Relation> first_result(Binder& binder, const ast::Statements& statements);

std::optional<Relation> result_of(Binder& binder, const ast::Statement& statement) {
  if (const auto* select = std::get_if<ast::Select>(&statement.body)) {
    const ast::Query& query = select->query;
    if (query.into || (!query.items.empty() && !query.items[0].variable.empty()))
      return std::nullopt;
    return bind_query(binder, query);
  }
  if (const auto* block = std::get_if<ast::Block>(&statement.body))
    return first_result(binder, block->body);
  if (const auto* attempt = std::get_if<ast::Try>(&statement.body))
    return first_result(binder, attempt->body);
  if (const auto* loop = std::get_if<ast::While>(&statement.body))
    return first_result(binder, loop->body);
  if (const auto* choice = std::get_if<ast::If>(&statement.body))
    return first_result(binder, choice->then).or_else([&] {
      return first_result(binder, choice->otherwise);
    });

  if (const auto* change = std::get_if<ast::Change>(&statement.body)) {
    if (std::ranges::any_of(change->outputs,
                            [](const ast::Output& output) { return !output.into; }))
      refuse("describing the result of an OUTPUT clause");
  }
  const auto* call = std::get_if<ast::Execute>(&statement.body);
  if (!call) return std::nullopt;
  if (!call->result_sets.empty()) return bind_rows(binder, {call->result_sets[0]});
  const ObjectPointer procedure =
      call->name_or_text ? nullptr : binder.context.resolve(call->procedure);
  if (!procedure || binder.context.frames.size() > 32)
    raise(11514,
          "The metadata could not be determined because the statement runs dynamic SQL or an "
          "unknown procedure.");
  return first_result(binder, binder.context.module(*procedure).body, procedure);
}

std::optional<Relation> first_result(Binder& binder, const ast::Statements& statements) {
  for (const ast::Statement& statement : statements) {
    if (auto found = result_of(binder, statement)) return found;
  }
  return std::nullopt;
}

std::optional<Relation> first_result(Binder& binder, const ast::Batch& batch,
                                     const ObjectPointer& procedure) {
  std::deque<Frame>& frames = binder.context.frames;
  frames.push_back({.id = -1, .procedure = procedure});
  for (const auto* list : {&batch.parameters, &batch.variables}) {
    // A TOP takes no NULL.
    for (const ast::Variable& variable : *list)
      frames.back().variables[variable.name] = {
          variable.type, variable.type.is_integer() ? Datum(std::int64_t{1}) : Datum()};
  }
  try {
    auto found = first_result(binder, batch.statements);
    frames.pop_back();
    return found;
  } catch (...) {
    frames.pop_back();
    throw;
  }
}

}  // namespace

ResultSet describe_first_result(Context& context, const std::string& batch,
                                const std::string& parameters) {
  Binder binder(context);
  binder.only_describes = true;
  const UserTypes types = context.user_types();
  const Relation relation =
      first_result(binder, parse_batch(batch, types, parse_parameters(parameters, types)), nullptr)
          .value_or(Relation());

  ViewRows view{context};
  for (const auto& [name, type] : relation.result_columns()) {
    const NamedValue& column = relation.columns[view.rows.size()];
    const bool is_of_one_table = column.origin && !relation.tail.contains(" JOIN ");
    view.add({false, view.rows.size() + 1, text_if(!name.empty(), name),
              !is_of_one_table || column.origin->nullable, type_id({.type = type}), type.text(),
              type.byte_size(), type_precision(type), type.scale,
              text_if(type.is_text(), binder.collation_for_column(column.value.collating).name()),
              column.origin && column.origin->identity, Datum(), Datum()});
  }
  return {described_columns(
              "?is_hidden #column_ordinal name ?is_nullable #system_type_id system_type_name "
              "#max_length "
              "#precision #scale collation_name ?is_identity_column #error_number *error_message"),
          std::move(view.rows)};
}

}  // namespace weir::tsql
