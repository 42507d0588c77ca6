#include <algorithm>
#include <set>

#include "core/encoding.hpp"
#include "tsql/binding/binder.hpp"
#include "tsql/change_log.hpp"

// Reading a table's past: change tracking, and system-versioned tables.
namespace weir::tsql {
namespace {

const Type bigint = Type::of(TypeId::BigInt);
const Type mask_type{TypeId::VarBinary, 4100};
const Type context_type{TypeId::VarBinary, 128};

// Four bytes of nothing, then four for the id of each column.
Datum column_mask(Arguments ids) {
  std::set<std::int64_t> columns = {0};
  for (const std::string& id : split(as_string(ids[0]), " "))
    columns.insert(parse_integer(id).value_or(0));
  std::string mask;
  for (const std::int64_t id : columns)
    mask += cat(static_cast<char>(id % 256), static_cast<char>(id / 256), '\0', '\0');
  return mask;
}

Datum context_in(Arguments numbered) {
  const std::string& text = as_string(numbered[0]);
  return text.contains('+') ? Datum(from_hex(text.substr(text.find('+') + 1)).value()) : Datum();
}

// The net effect on each key: its last change if that is a delete, else an insert if it is new.
Relation changes_since(Binder& binder, const CatalogObject& table, const Typed& since,
                       const std::string& alias, const std::vector<NamedValue>& key) {
  const auto least = binder.context.catalog_of(table).counter(-table.id).value_or(0);
  if (since.constant && !is_null(*since.constant) && as_integer(*since.constant) < least) {
    binder.context.lose(
        Loss::ChangesExpired,
        {cat("CHANGETABLE is asked for the changes to ", table.full_name(), " since version ",
             as_integer(*since.constant), ", but they are known only since version ", least, "."),
         "load the whole table again, and store CHANGE_TRACKING_CURRENT_VERSION()"});
  }
  const auto operation = [&](std::string_view end) {
    return cat(end, "(", alias, ".rowid * 4 + ", alias, ".operation) % 4");
  };
  // The greatest of these is that of the last change.
  const std::string last_context = cat("max(printf('%020d', ", alias, ".rowid) || iif(", alias,
                                       ".context ISNULL, '', '+' || hex(", alias, ".context)))");
  const Typed ids{cat("iif(count(", alias, ".columns) = count(*), group_concat(", alias,
                      ".columns, ''), NULL)"),
                  text_type(false)};
  Relation relation{
      {{"SYS_CHANGE_VERSION", {cat("max(", alias, ".version)"), bigint}},
       {"SYS_CHANGE_CREATION_VERSION",
        {cat("max(iif(", alias, ".operation = ", int{ChangeLog::Inserted}, ", ", alias,
             ".version, NULL))"),
         bigint}},
       {"SYS_CHANGE_OPERATION",
        {cat("CASE WHEN ", operation("max"), " = ", int{ChangeLog::Deleted}, " THEN 'D' WHEN ",
             operation("min"), " = ", int{ChangeLog::Inserted}, " THEN 'I' ELSE 'U' END"),
         {TypeId::NChar, 1}}},
       {"SYS_CHANGE_COLUMNS", binder.apply("column mask", mask_type, {ids}, column_mask)},
       {"SYS_CHANGE_CONTEXT", binder.apply("last context", context_type,
                                           {{last_context, text_type(false)}}, context_in)}}};
  relation.columns.append_range(key);
  std::vector<std::string> groups;
  for (const NamedValue& column : key)
    groups.push_back("+" + column.value.sql);  // So the index on versions is used.
  relation.tail = cat(" FROM ", ChangeLog::table_sql(table), " AS ", alias, " WHERE ", alias,
                      ".version > ifnull(", since.sql, ", 0) GROUP BY ", join(groups, ", "));
  return relation;
}

}  // namespace

Relation bind_change_table(Binder& binder, const ast::TableSource& from, Scope& outer) {
  const ObjectPointer table = binder.context.relation(from.name);
  if (table->tracking == Tracking::Off) {
    raise(22105, cat("Change tracking is not enabled on table '", from.name.text(), "'."),
          cat("run ALTER TABLE ", table->full_name(), " ENABLE CHANGE_TRACKING"));
  }
  const std::vector<Typed> arguments = binder.values(from.arguments, outer);
  const std::string alias = binder.new_alias();
  const std::vector<std::size_t> indexes = table->column_indexes(table->primary_key()->columns);
  std::vector<NamedValue> key;
  for (const std::size_t index : indexes) {
    const Column& column = table->columns[index];
    key.push_back({column.name,
                   {.sql = cat(alias, ".", column.sql()),
                    .type = column.type,
                    .collating = Collating::of_column(column.collation)}});
  }
  if (from.kind == ast::TableSource::Kind::Changes)
    return changes_since(binder, *table, binder.converted(arguments[0], bigint), alias, key);

  const std::vector<std::size_t> listed = table->column_indexes(from.listed);
  if (!std::ranges::is_permutation(listed, indexes) || arguments.size() != listed.size())
    raise(22110,
          "The columns and values in CHANGETABLE(VERSION ...) must be those of the table's primary "
          "key.");
  std::string same_key;
  std::string wanted;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const Typed& column =
        key[static_cast<std::size_t>(std::ranges::find(indexes, listed[i]) - indexes.begin())]
            .value;
    same_key += cat(" AND log.", table->columns[listed[i]].sql(), " = ", column.sql);
    wanted += " AND " + bind_comparison(binder, "=", column, arguments[i]);
  }
  Relation relation{{{"SYS_CHANGE_VERSION",
                      {cat("(SELECT max(version) FROM ", ChangeLog::table_sql(*table),
                           " AS log WHERE 1", same_key, ")"),
                       bigint}},
                     {"SYS_CHANGE_CONTEXT",
                      {cat("(SELECT context FROM ", ChangeLog::table_sql(*table), " AS log WHERE 1",
                           same_key, " ORDER BY log.rowid DESC LIMIT 1)"),
                       context_type}}},
                    cat(" FROM ", table->sql(), " AS ", alias, " WHERE 1", wanted)};
  relation.columns.append_range(key);
  return relation;
}

std::string bind_period(Binder& binder, const CatalogObject& table, const Binder::Period& period) {
  const ObjectPointer history = binder.context.catalog_of(table).find(table.parent_id);
  if (!history) {
    raise(13544,
          cat("Temporal FOR SYSTEM_TIME clause can only be used with system-versioned tables. '",
              table.full_name(), "' is not a system-versioned table."));
  }
  std::string present = "SELECT rowid AS rowid";
  std::string past = "SELECT 0";
  std::string start;
  std::string end;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    if (!column.is_stored()) continue;
    present += ", " + column.sql();
    past += ", " + history->columns[i].sql();
    if (column.generated != ast::Generated::No)
      (column.generated == ast::Generated::RowStart ? start : end) = column.sql();
  }
  const std::vector<std::string>& times = period.times;
  std::string test = cat(start, " < ", end);
  if (period.kind == "CONTAINED") {
    test += cat(" AND ", start, " >= ", times[0], " AND ", end, " <= ", times[1]);
  } else if (period.kind != "ALL") {
    test += cat(" AND ", start, period.kind == "FROM" ? " < " : " <= ", times.back(), " AND ", end,
                " > ", times[0]);
  }
  return cat("(SELECT * FROM (", present, " FROM ", table.sql(), " UNION ALL ", past, " FROM ",
             history->sql(), ") WHERE ", test, ")");
}

}  // namespace weir::tsql
