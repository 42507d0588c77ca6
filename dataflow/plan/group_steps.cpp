#include <algorithm>

#include "dataflow/plan/steps.hpp"

// Transformations that look at many rows at once.
namespace weir::dataflow {
namespace {

void check_grouped(const Expr& value, const std::vector<Output>& outputs, const Stream& input) {
  if (const auto column = std::ranges::find(input.columns, value, &Column::value);
      column != input.columns.end() && !reads_any(value, outputs))
    invalid(
        cat("The column '", column->name, "' is neither grouped nor inside an aggregate function."),
        cat("write first(", column->name, ")"));
  for (const Expr& argument : value.arguments) check_grouped(argument, outputs, input);
}

// The groups, in the order of their keys. `columns` are in terms of what `binder` took out.
Stream grouped(const StepCall& call, Binder& binder, std::vector<Column> keys,
               std::vector<Column> columns) {
  call.audit(binder);
  Stream stream = binder.stream;
  compute(stream, keys);
  Node groups{Node::Kind::Aggregate, {stream.node}};
  stream = {.is_in_order = keys.empty(), .sources = stream.sources};
  for (const Column& key : keys) {
    if (reads_any(key.value, groups.outputs)) continue;
    groups.outputs.push_back({key.value, key.value});
    stream.order.push_back(sort_key(key.value));
  }
  groups.keys = groups.outputs.size();
  groups.outputs.append_range(binder.extracted);
  if (groups.outputs.empty()) invalid("It has nothing to group by, and nothing to aggregate.");
  for (const Column& column : columns) check_grouped(column.value, groups.outputs, binder.stream);
  stream.node = std::make_shared<Node>(std::move(groups));
  if (keys.empty()) stream.order = {sort_key(stream.add(number(0)))};
  call.compiler.audit(call.step, binder.later_losses, stream);
  stream.columns = std::move(keys);
  for (const Syntax& item : call.step.call.items) {
    if (item.kind == Syntax::Kind::Assignment &&
        std::ranges::contains(stream.columns, item.items[0].text, &Column::name))
      invalid(cat("The column '", item.items[0].text, "' is both a key and an aggregate."),
              "give the aggregate another name");
  }
  // A pattern that matches a key too does not repeat it.
  std::erase_if(columns, [&](const Column& column) {
    return std::ranges::contains(stream.columns, column.name, &Column::name);
  });
  set_columns(stream, std::move(columns));
  return stream;
}

std::vector<Column> group_keys(const StepCall& call, Binder& binder) {
  std::vector<Column> keys = bind_assignments(call, binder, pointers_to(call.clause("groupBy")));
  for (Column& key : keys) {
    const auto source = std::ranges::find(binder.stream.columns, key.value, &Column::value);
    if (source != binder.stream.columns.end()) key.path = source->path;
  }
  return keys;
}

// As text, which is how they are matched and named.
Array pivot_values(const StepCall& call, Binder& binder, const Expr& key) {
  constexpr std::size_t most = 10'000;
  const auto items = call.clause("pivotBy");
  if (items.size() > 1)
    return binder
        .constant(convert(convert(binder.bind(items[1]), Type::array_of(key.type)),
                          Type::array_of(string_type)))
        .array();
  const Expr value = new_column(key.type);
  const Node distinct{.kind = Node::Kind::Aggregate,
                      .inputs = {binder.stream.node},
                      .outputs = {{value, key}},
                      .keys = 1};
  Engine& engine = call.compiler.environment.engine();
  Array values;
  for (const Array& row : engine.rows(cat(to_sql(engine.dialect(), std::make_shared<Node>(distinct),
                                                 {convert(value, string_type)}, {sort_key(value)}),
                                          " LIMIT ", most + 1)))
    values.push_back(row[0]);
  if (values.size() > most) invalid("The pivot key has more than 10,000 values.");
  return values;
}

std::string between(const Properties& options, const char* start, const char* end) {
  const auto bound = [&](std::string_view option, std::string_view open) {
    const std::int64_t far = option.ends_with("Range") ? INT64_MAX / 2 : INT32_MAX;
    const std::int64_t offset = options.integer(option, far, INT64_MIN, INT64_MAX);
    if (offset >= far || offset <= -far) return cat("UNBOUNDED ", open);
    return offset < 0 ? cat(-offset, " PRECEDING") : cat(offset, " FOLLOWING");
  };
  return cat("BETWEEN ", bound(start, "PRECEDING"), " AND ", bound(end, "FOLLOWING"));
}

// The rows that a function of a window sees for each row, and their order.
class Frames {
public:
  Frames(const Properties& options, std::vector<Expr> keys, const Stream& stream)
      : options_(options), keys_(std::move(keys)), untied_(keys_) {
    untied_.append_range(stream.order);
  }

  [[nodiscard]] Expr over(const Expr& call, const std::vector<Expr>& partition) const {
    const std::string& name = *(call.is("only where") ? call.arguments[0] : call).text;
    const auto with = [&](const std::vector<Expr>& order, std::string frame) {
      return dataflow::over(call, partition, order, std::move(frame));
    };
    if (is_one_of(name, "rank denseRank cumeDist")) return with(keys_, "");
    if (is_one_of(name, "rowNumber nTile lag lead")) return with(untied_, "");
    if (options_.has("startRange") || options_.has("endRange"))
      return with({range_key()}, "RANGE " + between(options_, "startRange", "endRange"));
    if (options_.has("startRowOffset") || options_.has("endRowOffset") || keys_.empty())
      return with(untied_, "ROWS " + between(options_, "startRowOffset", "endRowOffset"));

    // As in Spark, a sorted window ends at the current row, and a total takes in the rows that tie.
    const bool minds_order = is_one_of(name.substr(0, name.find(' ')), "first last collect");
    return minds_order ? with(untied_, "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW")
                       : with(keys_, "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW");
  }

private:
  // A range of times is in milliseconds.
  [[nodiscard]] Expr range_key() const {
    if (keys_.size() != 1) invalid("A range of values needs the window sorted by one column.");
    Expr key = keys_[0];
    Expr& value = key.arguments[0];
    if (value.type.is_time()) value = convert(convert(value, timestamp_type), long_type);
    if (!value.type.is_number())
      invalid("A range of values needs the window sorted by a number or a time.");
    if (value.type.is_whole()) value = convert(value, long_type);
    return key;
  }

  const Properties& options_;
  std::vector<Expr> keys_;
  std::vector<Expr> untied_;
};

}  // namespace

Streams aggregate_step(const StepCall& call) {
  Binder binder = call.binder(call.inputs[0]);
  std::vector<Column> keys = group_keys(call, binder);
  binder.grouping = Binder::Grouping::Aggregate;
  std::vector<Column> columns = bind_assignments(call, binder, call.terms("groupBy"));
  return {grouped(call, binder, std::move(keys), std::move(columns))};
}

Streams pivot_step(const StepCall& call) {
  if (call.clause("pivotBy").empty()) invalid("It needs pivotBy(column).");
  Binder binder = call.binder(call.inputs[0]);
  std::vector<Column> keys = group_keys(call, binder);
  const Expr key = binder.bind(call.clause("pivotBy")[0]);
  const Array values = pivot_values(call, binder, key);
  const auto terms = call.terms("groupBy pivotBy");
  const bool lateral = call.settings.options.flag("lateral");
  binder.grouping = Binder::Grouping::Aggregate;
  std::vector<Column> columns;
  for (std::size_t i = 0; i < values.size() * terms.size(); ++i) {
    const Value& value = values[lateral ? i / terms.size() : i % values.size()];
    binder.aggregate_filter =
        test("===", {convert(key, string_type),
                     value.is_null() ? literal(string_type) : text_literal(value.string())});
    for (Column& column : bind_assignments(
             call, binder, {&terms[lateral ? i % terms.size() : i / values.size()], 1})) {
      std::vector<std::string> pieces =
          split(call.settings.options.text("columnNaming", "$N$V"), "$V");
      for (std::string& piece : pieces) piece = replace_all(piece, "$N", column.name);
      column.name = join(pieces, value.is_null() ? "null" : value.string());
      column.drifted = call.clause("pivotBy").size() < 2;
      const auto is_same = [&](const Column& other) { return iequals(other.name, column.name); };
      if (std::ranges::any_of(columns, is_same) || std::ranges::any_of(keys, is_same))
        invalid(cat("Two of its columns would be named '", column.name, "'."),
                "make the key's values differ by more than case, or change columnNaming");
      columns.push_back(std::move(column));
    }
  }
  return {grouped(call, binder, std::move(keys), std::move(columns))};
}

Streams window_step(const StepCall& call) {
  Stream stream = call.inputs[0];
  const std::vector<Expr> keys = bind_sort_keys(call, stream);
  const Frames frames(call.settings.options, keys, stream);
  Binder binder = call.binder(stream);
  std::vector<Expr> partition;
  for (const Syntax& item : call.clause("over"))
    partition.push_back(binder.bind(item.kind == Syntax::Kind::Assignment ? item.items[1] : item));
  binder.grouping = Binder::Grouping::Window;
  const std::vector<Column> columns = bind_assignments(call, binder, call.terms("over asc desc"));
  call.audit(binder);
  for (Output& output : binder.extracted) output.value = frames.over(output.value, partition);
  stream.extend(binder.extracted);
  call.compiler.audit(call.step, binder.later_losses, stream);
  // Spark leaves the rows in the window's order, and flows lean on that with first() and last().
  stream.order.insert(stream.order.begin(), keys.begin(), keys.end());
  stream.is_in_order = false;
  set_columns(stream, columns);
  return {stream};
}

Streams numbering_step(const StepCall& call) {
  const Properties& options = call.settings.options;
  Stream stream = call.inputs[0];
  Expr value;
  if (call.step.call.is_call("rank")) {
    value = over(operation(options.flag("dense") ? "denseRank" : "rank", long_type), {},
                 bind_sort_keys(call, stream));
  } else {
    const Expr before =
        arithmetic('-', over(operation("rowNumber", long_type), {}, stream.order), number(1));
    value = arithmetic(
        '+', number(options.integer("startAt", 1, INT64_MIN, INT64_MAX)),
        arithmetic('*', before, number(options.integer("stepValue", 1, INT64_MIN, INT64_MAX))));
  }
  stream.is_in_order = false;
  set_columns(stream, {call.column(call.declared().text, convert(value, call.declared().type))});
  return {stream};
}

}  // namespace weir::dataflow
