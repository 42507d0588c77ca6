#include <algorithm>

#include "core/override.hpp"
#include "dataflow/plan/functions.hpp"

// Functions of the row itself: its columns by name or place, and its marks.
namespace weir::dataflow {
namespace {

Expr named(const Call& call, const std::string& name) {
  const Column* column = call.binder.find(name, call.text(1), true);
  return column ? column->value : Expr();
}

Expr by_path(const Call& call) {
  const std::vector<std::string> parts = split(call.text(0), ".");
  Expr value = named(call, parts[0]);
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const Type& owner = value.type.is(TypeId::Array) ? value.type.parts[0] : value.type;
    value = owner.field(parts[i]) ? field_of(value, parts[i]) : Expr();
  }
  return call.is("hasPath") ? truth(value != Expr()) : value;
}

Expr by_position(const Call& call) {
  const auto& columns = call.binder.stream.columns;
  const std::int64_t position = call.integer(0, 0);
  return position < 1 || position > std::ssize(columns)
             ? Expr()
             : columns[static_cast<std::size_t>(position - 1)].value;
}

bool comes_from(const Column& column, const std::string& origin) {
  return origin.empty() || iequals(column.path.empty() ? column.stream : column.path[0], origin);
}

Expr by_origin(const Call& call, const std::string& name) {
  const std::string origin = call.text(1);
  for (const Column& column : call.binder.stream.columns) {
    if (iequals(column.name, name) && comes_from(column, origin)) return column.value;
  }
  return {};
}

Expr by_item(const Call& call) {
  const Expr owner = call.value(0);
  const Type& record = owner.type.is(TypeId::Array) ? owner.type.parts[0] : owner.type;
  return record.field(call.text(1)) ? field_of(owner, call.text(1)) : Expr();
}

std::vector<Column> columns_of_stream(const Call& call) {
  const std::string owner = call.text(0);
  std::vector<Column> columns = call.binder.stream.columns;
  std::erase_if(columns, [&](const Column& column) {
    if (call.is("originColumns")) return !comes_from(column, owner);
    const auto is_owner = [&](const std::string& stream) { return iequals(stream, owner); };
    return !owner.empty() && std::ranges::none_of(column.path, is_owner);
  });
  return columns;
}

std::vector<Expr> several_columns(const Call& call) {
  std::vector<Expr> values;
  if (call.is("columns originColumns")) {
    for (const Column& column : columns_of_stream(call)) values.push_back(column.value);
    return values;
  }
  if (!call.has(0)) invalid(cat(call.name, " takes an array of names."));
  for (const Value names = call.binder.constant(call.as('a', 0)); const Value& name : names.array())
    values.push_back((call.is("byNames") ? named : by_origin)(call, name.string()));
  return values;
}

Expr column_names(const Call& call) {
  const bool only_drifted = call.has(1) && call.binder.constant(call.as('b', 1)).boolean();
  std::vector<Expr> names;
  for (const Column& column : columns_of_stream(call)) {
    if (column.drifted || !only_drifted) names.push_back(text_literal(column.name));
  }
  return listed(std::move(names));
}

Expr from_text(const Call& call) {
  const Value text = call.binder.constant(call.as('s', 0));
  if (text.is_null()) return {};
  try {
    return bind_body(call.binder, parse_expression(text.string()), call.binder.variables);
  } catch (Error& error) {
    if (call.binder.call_depth == 0)
      error.message = cat("In expr('", abbreviate(text.string()), "'): ", error.message);
    throw;
  }
}

Expr row_number(const Call& call) {
  const auto& number = call.binder.surroundings.row_number;
  if (!number) refuse(cat(call.name, " here"), "put it in a derive, and name that column");
  return *number;
}

// It follows from the seed and the row's number, so it is the same in every run and on each engine.
Expr random_number(const Call& call) {
  constexpr int digits = 13;  // 52 bits.
  const Expr seed = convert(call.has(0) ? call.as('l', 0) : number(0), string_type);
  const Expr text = operation("concatWS", string_type,
                              {text_literal(" "), seed, convert(row_number(call), string_type)});
  const Expr start =
      operation("left", string_type, {operation("md5", string_type, {text}), number(digits)});
  return arithmetic('/', operation("hex to whole", long_type, {start}),
                    number(std::int64_t{1} << (4U * digits)));
}

// These may say which of a step's streams they ask about.
void check_first_stream(const Call& call) {
  if (call.integer(0, 1) != 1) refuse(cat(call.name, " of other than the first stream"));
}

Expr has_mark(const Call& call) {
  check_first_stream(call);
  if (call.is("isIgnore")) return truth(false);  // No step gives that mark.
  const Mark mark = call.is("isDelete")   ? Mark::Delete
                    : call.is("isUpdate") ? Mark::Update
                    : call.is("isUpsert") ? Mark::Upsert
                                          : Mark::Insert;
  const auto& given = call.binder.stream.mark;
  return given ? test("==", {*given, number(static_cast<int>(mark))}) : truth(mark == Mark::Insert);
}

Expr is_match(const Call& call) {
  check_first_stream(call);
  if (!call.binder.stream.matched) invalid("isMatch needs a lookup before it.");
  return test("is not null", {*call.binder.stream.matched});
}

Expr failures(const Call& call) {
  const Type entry{
      .id = TypeId::Struct, .parts = {string_type, string_type}, .names = {"id", "description"}};
  const Expr failed =
      call.binder.stream.failures.value_or(operation("array", Type::array_of(entry)));
  if (call.is("isError")) check_first_stream(call);
  if (call.is("isError hasError") && (call.is("isError") || !call.has(0)))
    return test(">", {operation("size", integer_type, {failed}), number(0)});
  if (call.is("hasError")) return test("in", {field_of(failed, "id"), call.as('s', 0)});
  return operation("keyValues", {.id = TypeId::Map, .parts = {string_type, string_type}},
                   {field_of(failed, "id"), field_of(failed, "description")});
}

constexpr Function table[] = {
    {"byName", "s?s", 0, [](const Call& call) { return named(call, call.text(0)); }},
    {"hasColumn", "s?s", 0,
     [](const Call& call) { return truth(named(call, call.text(0)) != Expr()); }},
    {"byPath hasPath", "s?s", 0, by_path},
    {"byPosition", "i", 0, by_position},
    {"byOrigin", "s?s", 0, [](const Call& call) { return by_origin(call, call.text(0)); }},
    {"byItem", "_s", 0, by_item},
    {"byNames byOrigins", "a?s", 0, [](const Call& call) { return listed(several_columns(call)); }},
    {"columns originColumns", "?s", 0,
     [](const Call& call) { return listed(several_columns(call)); }},
    {"columnNames", "?sb", 0, column_names},
    {"expr", "s", 0, from_text},
    {.names = "typeMatch", .takes = "ss", .body = R"(case(
        i2 <=> 'number', rlike(i1, '^(byte|short|integer|long|float|double|decimal[(),0-9]*)$'),
        i2 <=> 'integral', in(['byte', 'short', 'integer', 'long'], i1),
        i2 <=> 'fractional', rlike(i1, '^(float|double|decimal[(),0-9]*)$'),
        i2 <=> 'datetime', in(['date', 'timestamp'], i1),
        i1 <=> i2 || i2 <=> 'any' || (i2 <=> 'decimal' && like(i1, 'decimal(%)'))))"},
    {"nextSequence", "", 0,
     [](const Call& call) { return arithmetic('-', row_number(call), number(1)); }},
    {"random", "?l", 0, random_number},
    {"partitionId", "", 0, [](const Call&) { return number(0); }},
    {"isInsert isUpdate isUpsert isDelete isIgnore", "?i", 0, has_mark},
    {"isMatch", "?i", 0, is_match},
    {"isError", "?i", 0, failures},
    {"assertErrorMessages", "", 0, failures},
    {"hasError", "?s", 0, failures},
};

}  // namespace

bool is_spread(const Syntax& syntax) {
  const bool converts = syntax.kind == Syntax::Kind::Typed ||
                        syntax.is_call(
                            "toString toBoolean toByte toShort toInteger toLong toFloat toDouble "
                            "toDecimal toDate toTimestamp toBinary");
  if (converts && !syntax.items.empty()) return is_spread(syntax.items[0]);
  return syntax.is_call("columns originColumns byNames byOrigins");
}

std::optional<std::vector<Expr>> spread(Binder& binder, const Syntax& syntax) {
  if (!is_spread(syntax)) return std::nullopt;
  if (syntax.items.empty() || !is_spread(syntax.items[0]))
    return several_columns({binder, syntax.text, syntax.items});

  std::vector<Expr> values = spread(binder, syntax.items[0]).value();
  Syntax conversion = syntax;
  conversion.items[0] = {Syntax::Kind::Variable, syntax.offset, "#column"};
  const Override variables(binder.variables, binder.variables);
  for (Expr& value : values) {
    binder.variables["#column"] = value;
    value = binder.bind(conversion);
  }
  return values;
}

Expr bind_single(Binder& binder, const Syntax& syntax, const Type& wanted) {
  if (!syntax.is_call("byNames byOrigins") || wanted.is(TypeId::Array)) return binder.bind(syntax);
  std::vector<Expr> values = spread(binder, syntax).value();
  return values.size() == 1 ? values[0] : listed(std::move(values));
}

Expr listed(std::vector<Expr> values) {
  const bool alike =
      std::ranges::all_of(values, [&](const Expr& value) { return value.type == values[0].type; });
  const Type type = alike && !values.empty() ? values[0].type : string_type;
  for (Expr& value : values) value = convert(value, type);
  return operation("array", Type::array_of(type), std::move(values));
}

std::span<const Function> row_functions() { return table; }

}  // namespace weir::dataflow
