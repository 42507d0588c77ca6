#include <algorithm>

#include "core/json.hpp"
#include "dataflow/plan/changes.hpp"
#include "dataflow/plan/steps.hpp"

// Transformations that change what columns there are.
namespace weir::dataflow {
namespace {

using Kind = Syntax::Kind;

// What follows a header's line.
Expr after_first_line(const Expr& text) {
  return operation("regexReplace", string_type,
                   {text, text_literal(R"(^[^\n]*\n?|\r?\n$)"), text_literal("")});
}

Expr parse_delimited(const Expr& whole, const Type& type, const Properties& options) {
  const std::string delimiter = options.text("columnDelimiter", ",");
  if (!type.is(TypeId::Struct) || delimiter.size() != 1)
    invalid("Delimited text is parsed into a structure, at a delimiter of one character.");
  const bool has_header = options.flag("columnNamesAsHeader");
  // The designer sets that option by default, and ADF then still reads a single line as the row.
  const Expr text = has_header ? when(test("rlike", {whole, text_literal(R"(\n[^\r\n])")}),
                                      after_first_line(whole), whole)
                               : whole;
  const Expr fields =
      operation("split fields", Type::array_of(string_type), {text, text_literal(delimiter)});
  std::vector<Expr> values;
  for (const Type& part : type.parts) {
    const Expr field = operation("at", string_type, {fields, number(std::ssize(values) + 1)});
    values.push_back(
        convert(when(test("!=", {field, text_literal(options.text("nullValue"))}), field), part));
  }
  return when(test("is not null", {text}), make_struct(type.names, std::move(values)));
}

// JSON with the type's names and arrays, and null for the rest.
Value skeleton_of(const Type& type) {
  if (type.is(TypeId::Array)) return Array{skeleton_of(type.parts[0])};
  if (!type.is(TypeId::Struct)) return {};
  Object fields;
  for (const std::string& name : type.names)
    fields.add(name, skeleton_of(type.parts[fields.size()]));
  return fields;
}

Expr parsed(const Expr& text, const Type& type, const Properties& options) {
  const std::string format = options.text("format", "json");
  if (format == "delimited") return parse_delimited(text, type, options);
  if (format == "xml") {
    const Expr document =
        operation("xml as json", string_type,
                  {text, text_literal(to_json(skeleton_of(type))),
                   convert(truth(options.flag("namespaces", true)), string_type)});
    return from_json(document, type);
  }
  if (options.text("documentForm") != "arrayOfDocuments") return from_json(text, type);

  // One document is taken for an array of one.
  const Expr bracketed =
      operation("concat", string_type, {text_literal("["), text, text_literal("]")});
  return from_json(when(test("rlike", {text, text_literal(R"(^\s*\{)")}), bracketed, text),
                   type.is(TypeId::Array) ? type : Type::array_of(type));
}

// An array with no items gives one row too, with NULL.
Expr or_one_null(const Expr& items) {
  return when(test(">", {operation("size", integer_type, {items}), number(0)}), items,
              operation("array", items.type, {literal(items.type.parts[0])}));
}

using Unrolled = std::vector<std::pair<Expr, Expr>>;

std::size_t depth_of(const Syntax& path) {
  return path.kind == Kind::Member ? depth_of(path.items[0]) + 1 : 1;
}

// Each array along the path gives a row for each element. One with none still gives a row, unless
// it is at the root or above.
void unroll(const StepCall& call, Stream& stream, const Syntax& path, std::size_t root_depth,
            Unrolled& unrolled) {
  if (path.kind == Kind::Member) unroll(call, stream, path.items[0], root_depth, unrolled);
  Binder binder = call.binder(stream);
  binder.unrolled = unrolled;
  const Expr items = binder.bind(path);
  if (!items.type.is(TypeId::Array)) return;
  const Expr has_items = test(">", {operation("size", integer_type, {items}), number(0)});
  const bool drops = depth_of(path) <= root_depth;
  if (drops)
    call.compiler.audits.push_back(
        {stream.node, test("is not true", {has_items}), call.step.name, "row",
         cat("had nothing in '", path.text, "' to unroll, and went no further")});
  unrolled.emplace_back(items, stream.unroll(drops ? items : or_one_null(items)));
}

}  // namespace

Streams derive_step(const StepCall& call) {
  Stream stream = call.inputs[0];
  Binder binder = call.binder(stream);
  binder.unfolded.emplace();
  const std::vector<Column> columns = bind_assignments(call, binder, call.terms());
  for (const auto& [item, items] : *binder.unfolded)
    stream.extend({{item, stream.unroll(or_one_null(items))}});
  call.audit(binder);
  set_columns(stream, columns);
  return {stream};
}

Streams select_step(const StepCall& call) {
  return {mapped(call, call.inputs[0], call.clause("mapColumn"))};
}

Streams cast_step(const StepCall& call) {
  Stream stream = call.inputs[0];
  Binder binder = call.binder(stream);
  std::vector<Column> columns;
  std::vector<std::array<Expr, 3>> checks;
  for (const Syntax& declared : call.clause("output")) {
    if (declared.kind != Kind::Declaration) invalid("A cast lists its columns as: name as type.");
    const Expr value = binder.bind({Kind::Name, declared.offset, declared.text});
    columns.push_back(call.column(
        declared.text,
        binder.converted(
            value, declared.type,
            declared.items.empty() ? "" : binder.constant(declared.items[0]).string())));
    checks.push_back(
        {was_lost(value, columns.back().value),
         text_literal(cat(call.step.name, "_", declared.text)),
         text_literal(cat("'", declared.text, "' is not of type ", declared.type.text()))});
  }
  call.audit(binder);
  if (call.settings.options.flag("errors")) add_failures(stream, checks);
  set_columns(stream, columns);
  return {stream};
}

Streams parse_step(const StepCall& call) {
  const Properties& options = call.settings.options;
  const std::string format = options.text("format", "json");
  const bool parses = call.step.call.is_call("parse");
  if (!is_one_of(format, parses ? "json delimited xml" : "json"))
    refuse(cat(call.step.call.text, " of the format '", format, "'"));
  Stream stream = call.inputs[0];
  Binder binder = call.binder(stream);
  std::vector<Column> columns;
  for (const Syntax* term : call.terms()) {
    if (term->kind != Kind::Assignment || term->items[1].kind != Kind::Typed)
      invalid("It takes: name = value ? type.");
    const Type& type = term->items[1].type;
    const Expr text = convert(binder.bind(term->items[1].items[0]), string_type);
    const Expr value = parses ? parsed(text, type, options) : text;
    if (parses) binder.losses.push_back({was_lost(text, value), text, value.type});
    columns.push_back(call.column(term->items[0].text, value));
  }
  call.audit(binder);
  set_columns(stream, columns);
  return {stream};
}

Streams flatten_step(const StepCall& call) {
  Stream stream = call.inputs[0];
  Unrolled unrolled;
  for (const Syntax* clause : call.clauses("unroll unrollMultiple")) {
    const bool has_root = clause->is_call("unroll") && clause->items.size() == 2;
    for (const Syntax& path :
         std::span(clause->items).first(clause->items.size() - (has_root ? 1 : 0)))
      unroll(call, stream, path, has_root ? depth_of(clause->items[1]) : 0, unrolled);
  }
  if (unrolled.empty()) invalid("It has no array to unroll.");
  return {mapped(call, stream, call.clause("mapColumn"), unrolled)};
}

Streams unpivot_step(const StepCall& call) {
  const auto declared = call.clause("output");
  if (declared.size() != 2) invalid_here("It needs output(key as string, value as type).");
  Stream stream = call.inputs[0];
  Binder binder = call.binder(stream);
  std::vector<Column> columns =
      bind_assignments(call, binder, pointers_to(call.clause("ungroupBy")));
  const Value listed = declared[0].items.empty() ? Value() : binder.constant(declared[0].items[0]);
  std::vector<Expr> pairs;
  for (const Column& column : stream.columns) {
    if (std::ranges::contains(columns, column.value, &Column::value) ||
        (listed.is_array() && !std::ranges::contains(listed.array(), Value(column.name))))
      continue;
    const Expr value = convert_by_value(column.value, declared[1].type);
    for (const auto& [loss, condition] : changes_between(column.value, value)) {
      call.compiler.audits.push_back({.rows = stream.node,
                                      .condition = condition,
                                      .step = call.step.name,
                                      .noun = "value",
                                      .fate = fate_of(loss, column.name, value.type),
                                      .example = column.value,
                                      .loss = loss,
                                      .hint = "give the unpivoted column a type that holds them"});
    }
    pairs.push_back(make_struct(
        {"key", "value"}, {binder.converted(text_literal(column.name), declared[0].type), value}));
  }
  if (pairs.empty()) {
    if (call.compiler.environment.sees_data()) invalid("No column is left to unpivot.");
    // The columns may yet drift in.
    pairs.push_back(
        make_struct({"key", "value"}, {literal(declared[0].type), literal(declared[1].type)}));
  }
  call.audit(binder);
  const Expr all = operation("array", Type::array_of(pairs[0].type), pairs);
  const Expr pair = stream.unroll(all);
  columns.push_back(call.column(declared[0].text, field_of(pair, "key")));
  columns.push_back(call.column(declared[1].text, field_of(pair, "value")));
  compute(stream, columns);
  stream.columns = columns;
  if (call.settings.options.flag("ignoreNullPivots"))
    stream.filter(test("is not null", {columns.back().value}));
  return {stream};
}

}  // namespace weir::dataflow
