#include <sqlite3.h>

#include <algorithm>

#include "tsql/binding/partitions.hpp"
#include "tsql/execution/statements.hpp"
#include "tsql/syntax/parser.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/storage.hpp"

namespace weir::tsql {
namespace {

using Kind = Constraint::Kind;

// Adds columns and constraints to a table, new or old.
class TableBuilder {
public:
  TableBuilder(Binder& binder, CatalogObject table)
      : binder_(binder),
        catalog_(binder.context.catalog_of(table)),
        collation_(binder.context.database->collation()),
        table_(std::move(table)) {}

  void build(const ast::DefineTable& definition) {
    if (definition.creates) table_.id = catalog_.new_id();
    for (const ast::Constraint& index : definition.constraints) {
      std::erase_if(table_.constraints, [&](const Constraint& old) {
        if (!index.replaces || !same_name(old.name, index.name)) return false;
        if (old.kind <= Kind::Unique) refuse("DROP_EXISTING on the index of a key");
        drop_index(binder_.context, table_, old);
        return true;
      });
    }
    const std::size_t old_columns = table_.columns.size();
    const std::size_t old_constraints = table_.constraints.size();
    for (const ast::ColumnDefinition& column : definition.columns) add_column(column, definition);
    if (!definition.period.empty()) set_period(table_, definition.period);
    if (definition.placement) place(*definition.placement);
    for (const ast::Constraint& rule : definition.constraints) keep_computed_keys(rule);
    check_formulas();

    // Keys go first, since a foreign key may point at one of its own table's.
    for (const bool keys : {true, false}) {
      for (const ast::Constraint& rule : definition.constraints) {
        if ((rule.kind <= Kind::UniqueIndex) == keys) add_constraint(rule);
      }
    }
    check_formulas();
    if (definition.creates) return create_storage(binder_, table_);

    catalog_.save(table_);
    for (const Column& column : std::span(table_.columns).subspan(old_columns)) add_storage(column);
    for (const std::size_t column : newly_kept_) store_formula(column);
    for (const Constraint& rule : std::span(table_.constraints).subspan(old_constraints)) {
      if (rule.is_indexed()) create_index(binder_, table_, rule);
      if (definition.check_existing &&
          (rule.kind == Kind::Check || rule.kind == Kind::ForeignKey)) {
        check_rows(binder_, table_, rule);
      }
    }
  }

private:
  void place(ast::Placement placement) {
    if (!binder_.context.catalog().find_registered(partition_scheme, placement.scheme))
      raise(1921, cat("Invalid partition scheme '", placement.scheme, "' specified."));
    placement.column = table_.columns[table_.column_index(placement.column)].name;
    table_.placement = std::move(placement);
  }

  // SQLite can index only what it stores.
  void keep_computed_keys(const ast::Constraint& rule) {
    if (rule.kind > Kind::UniqueIndex && rule.kind != Kind::ForeignKey) return;
    for (const std::size_t index : table_.column_indexes(rule.columns)) {
      Column& column = table_.columns[index];
      if (!column.is_computed()) continue;
      if (rule.kind == Kind::PrimaryKey) column.nullable = false;
      if (!std::exchange(column.is_kept, true)) newly_kept_.push_back(index);
    }
  }

  void store_formula(std::size_t index) {
    const Column& column = table_.columns[index];
    const Typed formula = bind_formula(binder_, table_, index,
                                       [&](std::size_t i) { return table_.columns[i].sql(); });
    binder_.context.connection.execute(cat("ALTER TABLE ", table_.sql(), " ADD ",
                                           column.definition(), "; UPDATE ", table_.sql(), " SET ",
                                           column.sql(), " = ", formula.sql));
  }

  void add_column(const ast::ColumnDefinition& column, const ast::DefineTable& definition) {
    if (table_.find_column(column.name)) {
      raise(2705, cat("Column names in each table must be unique. Column name '", column.name,
                      "' in table '", table_.name, "' is specified more than once."));
    }
    if (column.identity) {
      if (std::ranges::any_of(table_.columns,
                              [](const Column& other) { return other.identity.has_value(); })) {
        raise(2744, cat("Multiple identity columns specified for table '", table_.name, "'."));
      }
      const bool whole =
          column.type.between(TypeId::TinyInt, TypeId::Decimal) && column.type.scale == 0;
      if (!whole || column.identity->step == 0 || column.nullable == true) {
        raise(2749, cat("Identity column '", column.name,
                        "' must be a whole number that is not null, with a step other than 0."));
      }
    }
    const bool in_key =
        std::ranges::any_of(definition.constraints, [&](const ast::Constraint& rule) {
          return rule.kind == Kind::PrimaryKey &&
                 std::ranges::any_of(rule.columns, [&](const std::string& name) {
                   return same_name(name, column.name);
                 });
        });
    const bool required = in_key || column.identity || column.type.id == TypeId::RowVersion ||
                          column.generated != ast::Generated::No;
    table_.columns.push_back({catalog_.new_id(), column.name, column.type,
                              column.nullable.value_or(!required), column.identity, column.computed,
                              column.collation.value_or(collation_), column.declared,
                              column.generated, column.hidden});

    Column& added = table_.columns.back();
    const bool is_padded = added.type.id == TypeId::Char || added.type.id == TypeId::Binary;
    added.trims = !binder_.context.settings.ansi_padding &&
                  added.type.between(TypeId::Binary, TypeId::VarChar) &&
                  added.type.size != max_length && (!is_padded || added.nullable);
    if (column.has_xml_schema) {
      binder_.context.warn(Notice::SqlTypeLacking,
                           cat("The column ", table_.full_name(), ".", column.name,
                               " takes any XML, because the embedded database does not check it "
                               "against a schema collection."));
    }
    if (table_.columns.back().is_opaque()) {
      binder_.context.warn(Notice::SqlTypeLacking,
                           cat("The column ", table_.full_name(), ".", column.name,
                               " can hold only NULL, because the embedded database lacks the type ",
                               column.declared, "."));
    }
  }

  void add_constraint(const ast::Constraint& written) {
    static constexpr std::array prefixes = {"PK", "UQ", "UX", "IX", "FK", "CK", "DF"};
    Constraint rule{written, catalog_.new_id()};
    for (auto* names : {&rule.columns, &rule.included, &rule.descending}) {
      for (std::string& name : *names) name = table_.columns[table_.column_index(name)].name;
    }
    if (rule.clustered == true &&
        std::ranges::contains(table_.constraints, true, &Constraint::clustered))
      raise(1902, cat("Cannot create more than one clustered index on table '", table_.full_name(),
                      "'."));
    if (rule.name.empty())
      rule.name =
          cat(prefixes[static_cast<std::size_t>(rule.kind)], "__", table_.name, "__", rule.id);
    if (std::ranges::any_of(table_.constraints, [&](const Constraint& other) {
          return same_name(other.name, rule.name);
        })) {
      if (rule.kind != Kind::Index && rule.kind != Kind::UniqueIndex) already_exists(rule.name);
      raise(1913, cat("The operation failed because an index with name '", rule.name,
                      "' already exists on table '", table_.full_name(), "'."));
    }
    const auto column_of = [&](const std::string& name) -> const Column& {
      return table_.columns[table_.column_index(name)];
    };
    if (rule.kind == Kind::PrimaryKey) {
      if (table_.primary_key())
        raise(8110,
              cat("Cannot add multiple PRIMARY KEY constraints to table '", table_.name, "'."));
      if (std::ranges::any_of(rule.columns,
                              [&](const std::string& name) { return column_of(name).nullable; })) {
        raise(8111, cat("Cannot define PRIMARY KEY constraint on nullable column in table '",
                        table_.name, "'."));
      }
    }
    if (rule.kind == Kind::Default && table_.default_of(column_of(rule.columns[0]))) {
      raise(1781, "Column already has a DEFAULT bound to it.");
    }
    if (rule.kind == Kind::ForeignKey) {
      if (table_.temporary) return;  // SQL Server does not enforce these either.
      if (auto* waiting = binder_.context.waiting_keys;
          waiting && !binder_.context.find(rule.parent)) {
        waiting->push_back(
            {.name = {"", table_.schema, table_.name}, .creates = false, .constraints = {written}});
        return;
      }
      link(rule);
    }
    table_.constraints.push_back(std::move(rule));
  }

  void link(Constraint& key) {
    const bool own =
        same_name(key.parent.object, table_.name) &&
        same_name(key.parent.schema.empty() ? "dbo" : key.parent.schema, table_.schema);
    const ObjectPointer parent =
        own ? std::make_shared<CatalogObject>(table_) : binder_.context.find(key.parent);
    if (!parent || parent->kind != "TABLE" || parent->temporary) {
      raise(1767, cat("Foreign key '", key.name, "' references invalid table '", key.parent.text(),
                      "'."));
    }
    if (key.parent_columns.empty() && parent->primary_key())
      key.parent_columns = parent->primary_key()->columns;
    for (std::string& name : key.parent_columns)
      name = parent->columns[parent->column_index(name)].name;
    const bool is_key = std::ranges::any_of(parent->constraints, [&](const Constraint& rule) {
      return rule.is_unique() && std::ranges::is_permutation(rule.columns, key.parent_columns);
    });
    if (!is_key || key.columns.size() != key.parent_columns.size()) {
      raise(1776,
            cat("There are no primary or candidate keys in the referenced table '",
                parent->full_name(),
                "' that match the referencing column list in the foreign key '", key.name, "'."));
    }
    for (std::size_t i = 0; i < key.columns.size(); ++i) {
      const Type& theirs = parent->columns[parent->column_index(key.parent_columns[i])].type;
      const Type& ours = table_.columns[table_.column_index(key.columns[i])].type;
      if (theirs.id == ours.id && stored_alike(theirs, ours)) continue;
      raise(1778, cat("Column '", key.parent_columns[i],
                      "' is not the same data type as referencing column '", key.columns[i],
                      "' in foreign key '", key.name, "'."));
    }
    key.parent_id = parent->id;
  }

  // Binding each formula finds its faults now, and gives computed columns their types.
  void check_formulas() {
    auto unkept = std::make_shared<CatalogObject>(table_);
    for (Column& column : unkept->columns) column.is_kept = false;
    Scope scope;
    scope.sources.push_back(parameter_source(binder_, unkept, 1));

    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      Column& column = table_.columns[i];
      const Typed& value = scope.sources[0].columns[i].value;
      if (column.is_kept && value.sql.contains("weir_volatile("))
        raise(2729, cat("Column '", column.name,
                        "' cannot be used in a key, because it is non-deterministic."));
      column.type = value.type.is_null() ? Type::of(TypeId::Int) : value.type;
      column.collation = binder_.collation_for_column(value.collating);
      check_conversion(bind_default(binder_, table_, column).type, column.type, false);
    }
    for (const Constraint& rule : table_.constraints) {
      if (rule.kind == Kind::Check) binder_.condition(parse_condition(rule.expression), scope);
    }
  }

  void add_storage(const Column& column) {
    if (column.is_computed()) return;
    sqlite::Connection& connection = binder_.context.connection;
    connection.execute(cat("ALTER TABLE ", table_.sql(), " ADD ", column.definition()));
    const Constraint* fallback = table_.default_of(column);
    if ((column.nullable && !(fallback && fallback->with_values)) ||
        connection.query_integer(cat("SELECT EXISTS (SELECT 1 FROM ", table_.sql(), ")")) == 0) {
      return;
    }
    if (!fallback && !column.identity && column.is_writable()) {
      raise(4901, cat("Column '", column.name, "' cannot be added to non-empty table '",
                      table_.name, "' because it allows no nulls and has no DEFAULT."));
    }
    std::optional<std::int64_t> identity;
    const auto next = [&] {
      if (!column.identity) return catalog_.next_row_version();
      return *(identity = identity ? *identity + column.identity->step : column.identity->seed);
    };
    const Typed value = fallback ? bind_default(binder_, table_, column)
                                 : binder_.apply_for_each_row(Type::of(TypeId::BigInt), next);
    connection.execute(cat("UPDATE ", table_.sql(), " SET ", column.sql(), " = ",
                           bind_stored(binder_, table_, column, value)));
    if (identity) catalog_.set_counter(table_.id, identity);
  }

  Binder& binder_;
  Catalog& catalog_;
  Collation collation_;
  CatalogObject table_;
  std::vector<std::size_t> newly_kept_;
};

}  // namespace

namespace {

// In a project a history table has a file of its own, which may come after its table has made one.
void replace_history(Binder& binder, const CatalogObject& existing,
                     const ast::DefineTable& definition) {
  Context& context = binder.context;
  const ObjectPointer owner = context.builds && existing.options.contains("MADE_AS_HISTORY")
                                  ? versioned_by(context, existing)
                                  : nullptr;
  if (!owner || context.connection.query_integer("SELECT count(*) FROM " + existing.sql()) > 0)
    already_exists(existing.name);

  drop_object(context, existing);
  define(binder, definition);
  start_versioning(binder, *owner, definition.name);
}

}  // namespace

void create_storage(Binder& binder, const CatalogObject& table) {
  std::vector<std::string> columns;
  for (const Column& column : table.columns) {
    if (column.is_stored()) columns.push_back(column.definition());
  }
  if (columns.empty())
    raise(1701, cat("The table '", table.name, "' must have a column that is not computed."));
  binder.context.connection.execute(
      cat("CREATE TABLE ", table.sql(), " (", join(columns, ", "), ") STRICT"));
  for (const Constraint& rule : table.constraints) {
    if (rule.is_indexed()) create_index(binder, table, rule);
  }
  binder.context.catalog_of(table).save(table);
}

void define(Binder& binder, const ast::DefineTable& definition) {
  Context& context = binder.context;
  const InDatabase there(context, definition.name);
  if (const ObjectPointer view = definition.creates ? nullptr : context.find(definition.name);
      view && view->kind == "VIEW") {
    if (!definition.columns.empty() || definition.constraints.size() != 1 ||
        definition.constraints[0].kind > Kind::Index)
      raise(4909, cat("Cannot alter '", view->name, "' because it is not a table."));
    return index_view(binder, *view, definition.constraints[0]);
  }

  CatalogObject table = definition.creates ? new_object(context, "TABLE", definition.name)
                                           : table_to_alter(context, definition.name);
  if (definition.creates && table.id != 0) {
    if (table.name.starts_with('@')) return;  // A DECLARE inside a loop.
    return replace_history(binder, *context.catalog_of(table).find(table.id), definition);
  }
  if (!definition.creates && !definition.columns.empty() && versioned_by(context, table))
    check_not_versioned(context, table, 13550, "Add column");

  table.options.insert(definition.external.begin(), definition.external.end());
  TableBuilder(binder, table).build(definition);
  if (table.parent_id != 0 && !definition.columns.empty())
    extend_history(binder, table, definition);
  if (definition.history)
    start_versioning(binder, table_to_alter(context, definition.name), *definition.history);
}

void save_table(Binder& binder, const CatalogObject& table) {
  TableBuilder(binder, table).build({.creates = false});
}

void check_rows(Binder& binder, CatalogObject table, const Constraint& rule) {
  table.constraints = {rule};
  TableWriter writer(binder, std::make_shared<CatalogObject>(std::move(table)), "ALTER TABLE");
  writer.check_all();
  writer.finish();
}

}  // namespace weir::tsql
