#include "connectors/servers/dialect.hpp"

#include <algorithm>
#include <array>

namespace weir::connectors {
namespace {

// A parameter's name cannot be quoted, so it must be a plain one.
std::string variable(const SqlParameter& parameter) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || c == '_' || !is_ascii(c);
  };
  if (parameter.name.empty() || !std::ranges::all_of(parameter.name, is_plain))
    throw Error("InvalidParameter",
                cat("'", parameter.name, "' is not a name that a parameter can have."));
  return "@" + parameter.name;
}

Dialect::Call call_of(const Dialect& dialect, const std::string& callee,
                      const std::vector<SqlParameter>& positional,
                      const std::vector<SqlParameter>& named) {
  Dialect::Call call;
  std::vector<SqlParameter> inputs = positional;
  std::vector<std::string> arguments(positional.size(), "?");
  std::string outputs;
  for (const SqlParameter& parameter : named) {
    const std::string holder = parameter.output ? cat("@weir_output", call.values.size()) : "?";
    arguments.push_back(cat(variable(parameter), " = ", holder, parameter.output ? " OUTPUT" : ""));
    (parameter.output ? call.values : inputs).emplace_back(parameter).output = false;
    if (!parameter.output) continue;
    call.sql += cat("DECLARE ", holder, " ", dialect.type_of(parameter.type), " = ?; ");
    outputs += cat(", ", holder, " AS ", dialect.identifier(parameter.name));
  }
  call.values.append_range(inputs);
  call.sql += cat("EXEC ", callee, " ", join(arguments, ", "));
  if (!outputs.empty()) call.sql += cat("; SELECT 1 AS ", Dialect::outputs_mark, outputs);
  return call;
}

}  // namespace

std::string Dialect::identifier(std::string_view name) const {
  if (name.contains('\0')) throw Error("InvalidName", "A name may not hold the character NUL.");
  // A longer one would be cut, and might then be another's.
  if (family == Family::Postgres && name.size() > 63)
    throw Error("InvalidName",
                cat("'", name, "' is longer than the 63 bytes that PostgreSQL allows a name."));
  return is_sql_server() ? enclose(name, '[', ']') : enclose(name, quote_mark, quote_mark);
}

std::string Dialect::table(const TableName& name) const {
  return cat(name.schema.empty() ? "" : identifier(name.schema) + ".", identifier(name.table));
}

std::string Dialect::list(const std::vector<std::string>& names, std::string_view prefix) const {
  std::vector<std::string> items;
  for (const std::string& name : names) items.push_back(cat(prefix, identifier(name)));
  return join(items, ", ");
}

std::string Dialect::type_of(const Column& column) const {
  // In the order of Kind, and then of Family.
  static constexpr std::array<std::array<const char*, 3>, 14> names = {{
      {"boolean", "bit", "BOOLEAN"},
      {"smallint", "smallint", "SMALLINT"},
      {"integer", "int", "INTEGER"},
      {"bigint", "bigint", "BIGINT"},
      {"real", "real", "REAL"},
      {"double precision", "float", "DOUBLE PRECISION"},
      {"", "", ""},
      {"timestamp", "datetime2(7)", "TIMESTAMP(6)"},
      {"timestamptz", "datetimeoffset(7)", "TIMESTAMP(6) WITH TIME ZONE"},
      {"time", "time(7)", "TIME(6)"},
      {"text", "nvarchar(max)", "VARCHAR(4000)"},
      {"uuid", "uniqueidentifier", "CHAR(36)"},
      {"bytea", "varbinary(max)", "BLOB"},
      {"text", "nvarchar(max)", "VARCHAR(4000)"},
  }};
  if (column.kind == Kind::Decimal)
    return cat("decimal(", column.precision, ", ", column.scale, ")");
  if (column.kind == Kind::DateTime && iequals(column.sql_type, "date")) return "date";
  return names[static_cast<std::size_t>(column.kind)][static_cast<std::size_t>(family)];
}

std::string Dialect::create_table(const TableName& name, const Schema& schema) const {
  std::vector<std::string> columns;
  for (const Column& column : schema)
    columns.push_back(cat(identifier(column.name), " ", type_of(column)));
  return cat("CREATE TABLE ", table(name), " (", join(columns, ", "), ")");
}

TableName Dialect::scratch_name(std::int64_t number) const {
  return {"", cat(is_sql_server() ? "#" : "", "weir_rows", number)};
}

std::string Dialect::create_scratch(const TableName& scratch, const TableName& like,
                                    const std::vector<std::string>& columns, bool numbered) const {
  const std::string select = cat(
      "SELECT ", list(columns), numbered ? ", CAST(0 AS BIGINT) AS " + identifier(row_number) : "");
  const std::string from = cat(" FROM ", table(like), " WHERE 1 = 0");
  // A UNION leaves the identity behind.
  return is_sql_server() ? cat(select, " INTO ", table(scratch), from, " UNION ALL ", select, from)
                         : cat("CREATE TEMPORARY TABLE ", table(scratch), " AS ", select, from);
}

Dialect::Upsert Dialect::upsert(const TableName& target, const TableName& scratch,
                                const std::vector<std::string>& columns,
                                const std::vector<std::string>& keys,
                                const std::string& identity) const {
  const std::string into = table(target);
  const std::string from = " FROM " + table(scratch);
  const std::string number = identifier(row_number);
  std::vector<std::string> same;
  std::vector<std::string> nulls;
  std::vector<std::string> settings;
  for (const std::string& name : columns) {
    const std::string column = identifier(name);
    if (std::ranges::contains(keys, name)) {
      same.push_back(cat(into, ".", column, " = weir_new.", column));
      nulls.push_back(column + " IS NULL");
    } else if (name != identity) {
      settings.push_back(cat(column, " = weir_new.", column));
    }
  }
  const std::string match = join(same, " AND ");
  const std::string groups = cat(from, " GROUP BY ", list(keys));
  Upsert sql{cat("SELECT ", list(keys), from, " WHERE NOT (", join(nulls, " OR "), ") GROUP BY ",
                 list(keys), " HAVING COUNT(*) > 1"),
             cat("SELECT COUNT(*) AS n", from, " WHERE ", join(nulls, " OR "))};
  if (!settings.empty())
    sql.changes.push_back(cat("UPDATE ", into, " SET ", join(settings, ", "), from,
                              " weir_new WHERE ", match, " AND weir_new.", number,
                              " IN (SELECT MAX(", number, ")", groups, ")"));
  sql.changes.push_back(cat("INSERT INTO ", into, " (", list(columns),
                            family == Family::Postgres ? ") OVERRIDING SYSTEM VALUE" : ")",
                            " SELECT ", list(columns, "weir_new."), from,
                            " weir_new WHERE NOT EXISTS (SELECT 1 FROM ", into, " WHERE ", match,
                            ") ORDER BY weir_new.", number));
  return sql;
}

std::string Dialect::identity_insert(const TableName& name, bool is_on) const {
  return cat("SET IDENTITY_INSERT ", table(name), is_on ? " ON" : " OFF");
}

const char* Dialect::savepoint() const {
  return is_sql_server() ? "SAVE TRANSACTION weir_rows" : "SAVEPOINT weir_rows";
}

const char* Dialect::back_to_savepoint() const {
  return is_sql_server() ? "ROLLBACK TRANSACTION weir_rows" : "ROLLBACK TO SAVEPOINT weir_rows";
}

Dialect::Call Dialect::batch_call(const std::string& batch,
                                  const std::vector<SqlParameter>& parameters) const {
  std::vector<std::string> declarations;
  for (const SqlParameter& parameter : parameters)
    declarations.push_back(
        cat(variable(parameter), " ", type_of(parameter.type), parameter.output ? " OUTPUT" : ""));
  return call_of(*this, "sp_executesql", {{.value = batch}, {.value = join(declarations, ", ")}},
                 parameters);
}

Dialect::Call Dialect::procedure_call(const std::string& procedure,
                                      const std::vector<SqlParameter>& parameters) const {
  std::vector<std::string> parts = name_parts(procedure);
  for (std::string& part : parts) part = part.empty() ? "" : identifier(part);
  return call_of(*this, join(parts, "."), {}, parameters);
}

std::vector<std::string> name_parts(std::string_view name) {
  std::vector<std::string> parts(1);
  name = trim(name);
  char close = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    if (close != 0 && c == close && name.substr(i + 1).starts_with(close)) {
      parts.back() += name[i++];
    } else if (close != 0 && c == close) {
      close = 0;
    } else if (close == 0 && (c == '[' || c == '"')) {
      close = c == '[' ? ']' : c;
    } else if (close == 0 && c == '.') {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

}  // namespace weir::connectors
