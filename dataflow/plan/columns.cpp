#include <algorithm>

#include "core/override.hpp"
#include "dataflow/plan/steps.hpp"

// Assignments, mappings and column patterns.
namespace weir::dataflow {
namespace {

using Kind = Syntax::Kind;

// The columns that the `match` of an `each` picks, from the stream or from inside a struct.
std::vector<Column> matched(Binder& binder, std::span<const Syntax>& items) {
  std::vector<Column> columns = binder.stream.columns;
  if (!items.empty() && !items[0].is_call("match patternMatch")) {
    const Expr owner = binder.bind(items[0]);
    if (!owner.type.is(TypeId::Struct)) invalid("A pattern can look only inside a structure.");
    columns.clear();
    for (const std::string& name : owner.type.names)
      columns.push_back({name, field_of(owner, name)});
    items = items.subspan(1);
  }
  if (items.empty() || !items[0].is_call("match patternMatch") || items[0].items.empty())
    invalid("A pattern starts as each(match(condition), …).");
  const Syntax& rule = items[0];
  const auto is_nested = [](const Column& column) { return column.value.type.is_nested(); };
  if (rule.items.size() > 1 && binder.constant(rule.items[1]).boolean() &&
      std::ranges::any_of(columns, is_nested))
    refuse("a pattern that goes deep into structures", "flatten them first");
  items = items.subspan(1);
  std::vector<Expr> tests;
  for (const Column& column : columns) {
    const Type& type = column.value.type;
    const Override variables(binder.variables, binder.variables);
    binder.variables["name"] = binder.variables["$$"] = text_literal(column.name);
    binder.variables["type"] = text_literal(type.is(TypeId::Struct) ? "complex" : type.text());
    binder.variables["stream"] = text_literal(column.stream);
    binder.variables["origin"] = text_literal(column.path.empty() ? column.stream : column.path[0]);
    binder.variables["position"] = number(std::ssize(tests) + 1);
    tests.push_back(rule.is_call("match")
                        ? binder.condition(rule.items[0])
                        : test("java rlike", {text_literal(column.name),
                                              convert(binder.bind(rule.items[0]), string_type)}));
  }
  const Value outcomes =
      binder.constant(operation("coalesce", Type::array_of(boolean_type),
                                {operation("array", Type::array_of(boolean_type), tests)}));
  std::vector<Column> picked;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (outcomes.array()[i].boolean()) picked.push_back(columns[i]);
  }
  return picked;
}

// $$ is the column's name on the left, and its value on the right.
void add_pattern(const StepCall& call, Binder& binder, std::span<const Syntax> items,
                 std::vector<Column>& into) {
  const auto rule =
      std::ranges::find_if(items, [](const Syntax& item) { return item.is_call("patternMatch"); });
  const Syntax* const regex = rule == items.end() ? nullptr : rule->items.data();
  for (const Column& column : matched(binder, items)) {
    if (items.empty()) into.push_back(column);
    for (const Syntax& item : items) {
      if (item.kind != Kind::Assignment) invalid("After its match, a pattern takes name = value.");
      const Override variables(binder.variables, binder.variables);
      binder.variables["$$"] = binder.variables["$0"] = text_literal(column.name);
      // $1 and so on are the groups of the name.
      for (int group = 1; regex && group <= 9; ++group) {
        binder.variables[cat("$", group)] = operation(
            "java regexExtract", string_type,
            {text_literal(column.name), convert(binder.bind(*regex), string_type), number(group)});
      }
      const Syntax& label = item.items[0];
      const std::string name =
          label.kind == Kind::Name
              ? label.text
              : binder.constant(convert(binder.bind(label), string_type)).string();
      binder.variables["$$"] = column.value;
      into.push_back(call.column(name, binder.bind(item.items[1])));
      into.back().drifted = column.drifted && name == column.name;
    }
  }
}

// a.b.c = value changes one field of a struct, and keeps the others.
Expr with_field(const Expr& owner, std::span<const std::string> path, const Expr& value) {
  if (path.empty()) return value;
  if (!owner.type.is(TypeId::Struct) && !owner.type.is(TypeId::Null))
    invalid(cat("A value of type ", abbreviate(owner.type.text()), " has no fields to set."));
  std::vector<std::string> names = owner.type.names;
  std::vector<Expr> fields;
  for (const std::string& name : names) fields.push_back(field_of(owner, name));
  const std::size_t place = owner.type.field(path[0]).value_or(names.size());
  if (place == names.size()) {
    names.push_back(path[0]);
    fields.emplace_back();
  }
  fields[place] = with_field(fields[place], path.subspan(1), value);
  return make_struct(std::move(names), std::move(fields));
}

void add_assignment(const StepCall& call, Binder& binder, const Syntax& assignment,
                    std::vector<Column>& into) {
  std::vector<std::string> path;
  const Syntax* label = assignment.items.data();
  for (; label->kind == Kind::Member; label = label->items.data())
    path.insert(path.begin(), label->text);
  if (label->kind != Kind::Name && label->kind != Kind::Literal)
    invalid("A column's name is needed before the =.");
  Expr value = binder.bind(assignment.items[1]);
  if (assignment.text == ":=") {
    binder.variables[":" + label->text] = std::move(value);
    return;
  }
  if (!path.empty()) {
    const auto earlier = std::ranges::find(into, label->text, &Column::name);
    const Column* owner =
        earlier != into.end() ? &*earlier : binder.find(label->text, label->owner, true);
    value = with_field(owner ? owner->value : Expr(), path, value);
    if (earlier != into.end()) into.erase(earlier);
  }
  into.push_back(call.column(label->text, std::move(value)));
}

}  // namespace

std::vector<const Syntax*> pointers_to(std::span<const Syntax> items) {
  std::vector<const Syntax*> pointers;
  for (const Syntax& item : items) pointers.push_back(&item);
  return pointers;
}

std::vector<Column> bind_assignments(const StepCall& call, Binder& binder,
                                     std::span<const Syntax* const> terms) {
  for (const Syntax* term : terms) {
    if (term->kind == Kind::Assignment && term->text == ":=")
      binder.locals[":" + term->items[0].text] = &term->items[1];
  }
  std::vector<Column> columns;
  for (const Syntax* term : terms) {
    if (term->is_call("each")) {
      add_pattern(call, binder, term->items, columns);
    } else if (term->kind == Kind::Assignment) {
      add_assignment(call, binder, *term, columns);
    } else if (term->kind == Kind::Name || term->kind == Kind::Member) {
      columns.push_back(call.column(term->text, binder.bind(*term)));
    } else {
      binder.surroundings.fault_offset = term->offset;
      invalid("A column is needed here: its name, or name = value.");
    }
  }
  return columns;
}

void compute(Stream& stream, std::vector<Column>& columns) {
  std::vector<Output> outputs;
  for (Column& column : columns) {
    if (!column.value.is_column())
      column.value = outputs.emplace_back(new_column(column.value.type), column.value).column;
  }
  stream.extend(std::move(outputs));
}

void set_columns(Stream& stream, std::vector<Column> columns) {
  compute(stream, columns);
  for (Column& column : columns) {
    const auto old = std::ranges::find_if(
        stream.columns, [&](const Column& known) { return iequals(known.name, column.name); });
    if (old == stream.columns.end()) {
      stream.columns.push_back(std::move(column));
    } else {
      column.path = old->path;
      *old = std::move(column);
    }
  }
}

Stream mapped(const StepCall& call, Stream stream, std::span<const Syntax> mappings,
              const std::vector<std::pair<Expr, Expr>>& unrolled) {
  Binder binder = call.binder(stream);
  binder.unrolled = unrolled;
  const std::vector<Column> wanted =
      mappings.empty() ? stream.columns : bind_assignments(call, binder, pointers_to(mappings));
  call.audit(binder);
  const Properties& options = call.settings.options;
  std::vector<Column> columns;
  for (Column column : wanted) {
    const auto source = std::ranges::find(stream.columns, column.value, &Column::value);
    if (source != stream.columns.end() && column.path.empty()) column.path = source->path;
    const auto earlier = std::ranges::find_if(
        columns, [&](const Column& kept) { return iequals(kept.name, column.name); });
    if (earlier == columns.end()) {
      column.stream = call.step.name;
      columns.push_back(std::move(column));
    } else if (!options.flag("skipDuplicateMapOutputs") &&
               !options.flag("skipDuplicateMapInputs")) {
      invalid(cat("Two columns are named '", column.name, "'."),
              "rename one or leave it out, or set skipDuplicateMapOutputs");
    } else if (earlier->value != column.value) {
      call.compiler.environment.warn(Notice::ColumnRepeated,
                                     cat("At '", call.step.name, "', two columns are named '",
                                         column.name, "', and only the first was kept."));
    }
  }
  compute(stream, columns);
  stream.columns = std::move(columns);
  return stream;
}

std::vector<Expr> bind_sort_keys(const StepCall& call, Stream& stream) {
  std::vector<Expr> keys;
  for (const Syntax* term : call.clauses("asc desc")) {
    if (term->items.empty()) invalid("asc and desc take a column.");
    Binder binder = call.binder(stream);
    Expr value = binder.bind(term->items[0]);
    if (value.type.is(TypeId::String) && call.settings.options.flag("caseInsensitive"))
      value = operation("lower", string_type, {value});
    const bool nulls_first = term->items.size() < 2 || binder.constant(term->items[1]).boolean();
    call.audit(binder);
    keys.push_back(sort_key(stream.add(value), term->is_call("desc"), nulls_first));
  }
  return keys;
}

}  // namespace weir::dataflow
