#include <algorithm>

#include "core/encoding.hpp"
#include "core/unicode.hpp"
#include "tsql/binding/binder.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/json_text.hpp"
#include "tsql/values/packed_rows.hpp"

namespace weir::tsql {
namespace {

const Type long_text = text_type(true);
const Type bigint = Type::of(TypeId::BigInt);

void check_count(const ast::TableSource& from, std::size_t least, std::size_t most) {
  if (from.arguments.size() > most)
    raise(8144,
          cat("Procedure or function ", from.name.object, " has too many arguments specified."));
  if (from.arguments.size() < least)
    raise(313,
          cat("An insufficient number of arguments were supplied for the procedure or function ",
              from.name.object, "."));
}

Relation string_split(Binder& binder, const std::vector<Typed>& arguments) {
  const Type& given = arguments[0].type;
  const Type type = text_type(given.is_unicode() || arguments[1].type.is_unicode(),
                              given.is_text() ? given.size : max_length);
  std::vector<ResultColumn> columns = {{"value", type}};
  if (arguments.size() > 2 &&
      binder.converted(arguments[2], bigint).constant == Datum(std::int64_t{1}))
    columns.push_back({"ordinal", bigint});
  Relation parts = generated(
      binder, columns,
      {binder.converted(arguments[0], type), binder.converted(arguments[1], long_text)},
      [](Arguments a) {
        if (utf16_length(as_string(a[1])) != 1)
          raise(214, "Procedure expects parameter 'separator' of type 'nchar(1)/nvarchar(1)'.");
        std::vector<Row> rows;
        for (std::string& part : split(as_string(a[0]), as_string(a[1])))
          rows.push_back({std::move(part), std::ssize(rows) + 1});
        return rows;
      });
  parts.columns[0].value.collating = arguments[0].collating;
  return parts;
}

Relation generate_series(Binder& binder, std::vector<Typed> arguments) {
  const Type type = binder.unify(arguments);
  if (!type.is_integer()) refuse(cat("GENERATE_SERIES of ", type.name()));
  const std::string& first = arguments[0].sql;
  const std::string& last = arguments[1].sql;
  const std::string step =
      arguments.size() > 2 ? arguments[2].sql : cat("iif(", first, " <= ", last, ", 1, -1)");
  const std::string name = binder.new_alias();
  const auto within = [&](const std::string& value) {
    return cat(" WHERE iif(", step, " > 0, ", value, " <= ", last, ", ", step, " < 0 AND ", value,
               " >= ", last, ")");
  };
  const std::string next = cat(name, ".c0 + ", step);
  return selecting_from(
      binder, {{{"value", {"", type}}}},
      cat("(WITH RECURSIVE ", name, " (c0) AS (SELECT ", first, within(first), " UNION ALL SELECT ",
          next, " FROM ", name, within(next), ") SELECT * FROM ", name, ")"));
}

Relation described(Binder& binder, const ast::TableSource& from, Scope& outer) {
  check_count(from, 3, 3);
  const std::vector<Typed> given = binder.values(from.arguments, outer);
  std::vector<Typed> texts;
  for (const Typed& text : {given[0], given[1]})
    texts.push_back({cat("ifnull(", binder.converted(text, long_text).sql, ", '')"), long_text});
  return generated(binder, describe_first_result(binder.context, "", "").columns, texts,
                   [&context = binder.context](Arguments a) {
                     return describe_first_result(context, as_string(a[0]), as_string(a[1])).rows;
                   });
}

Datum json_field(std::string_view element, const ast::ShapeColumn& column, const JsonPath& path) {
  const auto found = path.follow(element);
  if (!found || json_type(*found) == JsonType::Null) return {};
  if (is_container(*found) != column.as_json) {
    if (!path.strict) return {};
    raise(13624, "Object or array cannot be found in the specified JSON path.");
  }
  if (!column.type.is_binary()) return convert(json_scalar(*found), long_text, column.type);
  const auto bytes = from_base64(json_scalar(*found));
  if (!bytes)
    raise(13612,
          "Cannot convert a string value found in the JSON text to binary value because it is not "
          "Base64 encoded.");
  return *bytes;
}

Relation open_json(Binder& binder, std::vector<Typed> arguments,
                   const std::vector<ast::ShapeColumn>& shape) {
  for (Typed& argument : arguments) argument = binder.cast(argument, long_text);
  std::vector<ResultColumn> columns;
  std::vector<JsonPath> paths;
  for (const ast::ShapeColumn& column : shape) {
    if (column.as_json && column.type != long_text && column.type.id != TypeId::Json)
      raise(
          13618,
          "AS JSON option can be specified only for column of nvarchar(max) type in WITH clause.");
    columns.push_back({column.name, column.type});
    paths.push_back(JsonPath::parse(
        column.path.empty() ? cat("$.\"", json_escaped(column.name), "\"") : column.path));
  }
  static const std::vector<ResultColumn> plain = {
      {"key", text_type(true, 4000)}, {"value", long_text}, {"type", Type::of(TypeId::TinyInt)}};
  if (shape.empty()) columns = plain;
  Relation relation = generated(binder, columns, arguments, [shape, paths](Arguments a) {
    const JsonPath path = JsonPath::parse(a.size() > 1 ? as_string(a[1]) : "$");
    const auto found = path.follow(json_document(as_string(a[0])));
    std::vector<Row> rows;
    if (!found || !is_container(*found)) {
      if (path.strict)
        raise(13611,
              "Value referenced by JSON path is not an array or object and cannot be opened with "
              "OPENJSON.");
      return rows;
    }
    const bool one_row = !shape.empty() && json_type(*found) == JsonType::Object;
    std::vector<JsonMember> members = json_members(*found);
    if (one_row) members.assign(1, {.value = *found});
    for (const JsonMember& member : members) {
      Row& row = rows.emplace_back();
      const JsonType type = json_type(member.value);
      if (shape.empty())
        row = {member.key, type == JsonType::Null ? Datum() : json_scalar(member.value),
               static_cast<std::int64_t>(type)};
      for (std::size_t i = 0; i < shape.size(); ++i)
        row.push_back(json_field(member.value, shape[i], paths[i]));
    }
    return rows;
  });
  if (shape.empty())
    relation.columns[0].value.collating =
        Collating::of_column(Collation::named("Latin1_General_BIN2").value());
  for (std::size_t i = 0; i < shape.size(); ++i) {
    relation.columns[i].value.is_json = shape[i].as_json;
    if (shape[i].collation)
      relation.columns[i].value.collating = Collating::of_column(*shape[i].collation);
  }
  return relation;
}

}  // namespace

// The OFFSET has SQLite keep the rows in a table of its own, which it can index for a join.
Relation unpacked(Binder& binder, const std::vector<ResultColumn>& columns,
                  const std::string& packed) {
  Relation model;
  for (const auto& [name, type] : columns) model.columns.push_back({name, {"", type}});
  Relation relation = selecting_from(binder, model, cat("weir_rows(", packed, ")"));
  relation.tail += " LIMIT -1 OFFSET 0";
  relation.ordered = true;
  return relation;
}

Relation generated(Binder& binder, const std::vector<ResultColumn>& columns,
                   const std::vector<Typed>& arguments,
                   std::function<std::vector<Row>(Arguments)> generate) {
  const Typed rows =
      binder.apply_later(binder.new_alias(), Type::of(TypeId::VarBinary), arguments,
                         [columns, generate = std::move(generate)](Arguments values) -> Datum {
                           if (std::ranges::any_of(values, is_null)) return {};
                           return pack_rows(generate(values), columns);
                         });
  return unpacked(binder, columns, rows.sql);
}

Relation bind_rows(Binder& binder, const ResultSet& rows) {
  const Typed packed =
      binder.apply_later(binder.new_alias(), Type::of(TypeId::VarBinary), {},
                         [bytes = pack_rows(rows.rows, rows.columns)](Arguments) { return bytes; });
  return unpacked(binder, rows.columns, packed.sql);
}

Relation bind_table_function(Binder& binder, const ast::TableSource& from, Scope& outer) {
  const bool is_of_system = from.name.schema.empty() || iequals(from.name.schema, "sys");
  if (is_of_system && is_system_table_function(from.name.object)) {
    if (const ObjectPointer query = find_system_function(from.name.object))
      return bind_inline_call(binder, *query, from.arguments, outer);
    return described(binder, from, outer);
  }

  const std::string name = upper(from.name.text());
  if (!is_one_of(name, "STRING_SPLIT GENERATE_SERIES OPENJSON"))
    return bind_user_table_function(binder, from, outer);
  check_count(from, name == "OPENJSON" ? 1 : 2, name == "OPENJSON" ? 2 : 3);
  const std::vector<Typed> arguments = binder.values(from.arguments, outer);
  if (name == "OPENJSON") return open_json(binder, arguments, from.shape);
  return name == "STRING_SPLIT" ? string_split(binder, arguments)
                                : generate_series(binder, arguments);
}

}  // namespace weir::tsql
