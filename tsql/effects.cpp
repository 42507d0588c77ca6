#include "tsql/effects.hpp"

#include <algorithm>

#include <ranges>
#include "core/error.hpp"
#include "core/text.hpp"
#include "tsql/syntax/lexer.hpp"
#include "tsql/syntax/parser.hpp"

namespace weir::tsql {
namespace {

using namespace ast;

// Goes through every part of a batch, with a `visit` for each kind of part.
class Walk {
public:
  template <class Part>
  void visit(const std::vector<Part>& parts) {
    for (const Part& part : parts) visit(part);
  }
  template <class Part>
  void visit(const std::optional<Part>& part) {
    if (part) visit(*part);
  }
  template <class Part>
  void visit(const std::shared_ptr<const Part>& part) {
    if (part) visit(*part);
  }

  void visit_module(const Module& module) {
    notes_functions_ = true;
    visit_all(module.body.statements, module.query);
  }

  Effects effects;

private:
  template <class... Parts>
  void visit_all(const Parts&... parts) {
    (visit(parts), ...);
  }

  void visit(const Statement& statement) {
    if (statement.draws_from_sequence) effects.does_more = true;
    common_tables_.clear();
    std::visit([this](const auto& body) { this->visit_statement(body); }, statement.body);
  }

  void visit_statement(const Select& select) { visit(select.query); }
  void visit_statement(const Change& change) { visit(change); }
  void visit_statement(const Execute& execute) { visit(execute); }
  void visit_statement(const Assign& assign) { visit(assign.value); }
  void visit_statement(const Block& block) { visit(block.body); }
  void visit_statement(const If& test) { visit_all(test.condition, test.then, test.otherwise); }
  void visit_statement(const While& loop) { visit_all(loop.condition, loop.body); }
  void visit_statement(const Try& attempt) { visit_all(attempt.body, attempt.handler); }
  void visit_statement(const CursorCommand& cursor) { visit(cursor.query); }
  void visit_statement(const Truncate& truncate) { note(effects.writes, truncate.table); }
  void visit_statement(const LoadFiles& load) {
    effects.does_more = true;
    note(effects.writes, load.table);
  }
  void visit_statement(const DefineTable& table) { note(effects.writes, table.name); }
  void visit_statement(const AlterTable& alter) { note(effects.writes, alter.table); }

  void visit_statement(const Drop& drop) {
    for (const Name& name : drop.names) note(effects.writes, name);
  }

  void visit_statement(const Command& command) {
    const bool outlasts_session =
        command.kind == Command::Kind::Reseed || command.kind == Command::Kind::DropDatabase;
    if (outlasts_session) effects.does_more = true;
    visit(command.arguments);
  }

  // Definitions, and what weir does not run.
  template <class Other>
  void visit_statement(const Other& /*other*/) {
    effects.does_more = true;
  }

  void visit(const Expression& value) {
    if (value.kind == Expression::Kind::NextValue) effects.does_more = true;
    if (notes_functions_ && value.kind == Expression::Kind::Function)
      note(effects.procedures, value.qualifier);
    visit_all(value.arguments, value.query, value.over, value.within_group);
  }

  void visit(const Window& window) { visit_all(window.partition, window.order); }
  void visit(const Ordering& ordering) { visit(ordering.value); }
  void visit(const SelectItem& item) { visit(item.value); }
  void visit(const Action& action) { visit_all(action.condition, action.values, action.variables); }

  void visit(const CommonTable& common) {
    common_tables_.push_back(common.name);
    visit(common.query);
  }

  void visit(const Query& query) {
    visit_all(query.with, query.items, query.from, query.where, query.group_by, query.having,
              query.rows, query.operands, query.order_by, query.limit, query.skip);
    if (query.into) note(effects.writes, *query.into);
  }

  void visit(const TableSource& source) {
    if (source.kind != TableSource::Kind::Function && source.kind != TableSource::Kind::Files &&
        !is_common_table(source.name))
      note(effects.reads, source.name);
    if (notes_functions_ && source.kind == TableSource::Kind::Function &&
        !source.name.schema.empty())
      note(effects.procedures, source.name);
    visit_all(source.query, source.arguments, source.sides, source.on);
  }

  void visit(const Output& output) {
    if (output.into) note(effects.writes, *output.into);
  }

  void visit(const Execute& execute) {
    effects.does_more = true;
    note(effects.procedures, execute.procedure);
  }

  void visit(const Change& change) {
    visit_all(change.with, change.top, change.actions, change.outputs, change.from, change.where,
              change.rows, change.execute, change.inner);

    // The target may be an alias of a table in FROM, or a query over tables.
    const Name& target = change.target.name;
    const TableSource* aliased = change.from ? find_alias(*change.from, target) : nullptr;
    const Name& table = aliased ? aliased->name : target;
    if (table.object.empty() || is_common_table(table)) {
      effects.does_more = true;
    } else {
      note(effects.writes, table);
    }
  }

  static const TableSource* find_alias(const TableSource& source, const Name& name) {
    const bool is_bare = name.schema.empty() && !name.object.empty();
    if (is_bare && iequals(source.alias, name.object)) return &source;
    for (const TableSource& side : source.sides) {
      if (const TableSource* found = find_alias(side, name)) return found;
    }
    return nullptr;
  }

  [[nodiscard]] bool is_common_table(const Name& name) const {
    const auto is_it = [&](const std::string& common) { return iequals(common, name.object); };
    return name.schema.empty() && std::ranges::any_of(common_tables_, is_it);
  }

  static void note(std::vector<Name>& names, const Name& name) {
    if (!name.object.empty() && !name.is_temporary()) names.push_back(name);
  }

  std::vector<std::string> common_tables_;
  bool notes_functions_ = false;
};

// The parser passes over statements that mean nothing to the embedded database, but they would act
// on a server.
bool administers(std::string_view batch) {
  return std::ranges::any_of(tokenize(batch), [](const Token& token) {
    return token.kind == Token::Kind::Word &&
           is_one_of(token.text,
                     "CREATE ALTER DROP GRANT DENY REVOKE DBCC BACKUP RESTORE KILL RECONFIGURE");
  });
}

std::optional<Name> emptied_by(const Statement& statement) {
  const auto* truncate = std::get_if<Truncate>(&statement.body);
  if (truncate && truncate->partitions.empty()) return truncate->table;

  const auto* change = std::get_if<Change>(&statement.body);
  if (!change || change->merge || change->actions.size() != 1) return std::nullopt;
  const bool takes_all = !change->where && !change->from && !change->top && change->with.empty() &&
                         change->current_of.empty();
  if (change->actions[0].kind != Action::Kind::Delete || !takes_all || !change->outputs.empty())
    return std::nullopt;
  return change->target.name;
}

}  // namespace

std::vector<Name> names_used_by(const Module& module) {
  Walk walk;
  walk.visit_module(module);

  NameMap<Name> names;
  for (const auto* list : {&walk.effects.reads, &walk.effects.writes, &walk.effects.procedures}) {
    for (const Name& name : *list) {
      if (module.code != "TR" || !is_one_of(name.text(), "inserted deleted"))
        names.emplace(name.text(), name);
    }
  }
  return std::ranges::to<std::vector>(names | std::views::values);
}

std::optional<Effects> effects_of(std::string_view batch) try {
  const Batch parsed = parse_batch(batch, any_type);
  Walk walk;
  walk.visit(parsed.statements);

  if (!parsed.refusals.empty() || administers(batch)) walk.effects.does_more = true;
  if (parsed.statements.size() == 1) walk.effects.emptied = emptied_by(parsed.statements[0]);
  return std::move(walk.effects);
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace weir::tsql
