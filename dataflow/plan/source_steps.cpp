#include <algorithm>

#include "dataflow/plan/steps.hpp"

// Where streams start and end.
namespace weir::dataflow {
namespace {

void read_partitioning(const StepCall& call, Sink& sink) {
  const auto items = call.clause("partitionBy");
  if (items.empty()) return;
  Binder binder = call.binder(sink.stream);
  sink.partitioning = binder.constant(items[0]).string();
  if (!is_one_of(sink.partitioning, "key hash roundRobin"))
    refuse(cat("a sink's partitioning by '", sink.partitioning, "'"));
  if (items.size() > 1)
    sink.partitions = std::max<std::int64_t>(1, call.binder(Stream()).constant(items[1]).integer());
  for (const Syntax& item : items.subspan(std::min<std::size_t>(2, items.size()))) {
    const Expr key = binder.bind(item);
    const auto column = std::ranges::find(sink.stream.columns, key, &Column::value);
    if (column == sink.stream.columns.end() && sink.partitioning == "key")
      invalid("A partition key must be one of the columns that are written.");
    sink.partition_keys.push_back({column == sink.stream.columns.end() ? "" : column->name, key});
  }
}

// A folder of delimited text for rows that a sink turns away. Its options start with `prefix`.
Terminal folder_for_errors(const Terminal& sink, const std::string& prefix) {
  const Value& service = sink.binding["rejectedDataLinkedService"];
  if (service.is_null() && !sink.binding.is_null())
    invalid("It is to write out rows with errors, and has no rejectedDataLinkedService.");
  Object options{{"format", "delimited"}, {"columnNamesAsHeader", true}, {"escapeChar", "\""}};
  for (const char* key : {"fileSystem", "container", "folderPath"}) {
    if (sink.options.has(prefix + key)) options.add(key, sink.options[prefix + key]);
  }
  return {sink.name, Object{{"linkedService", service}}, Properties(options), sink.where};
}

void set_failed_rows_aside(const StepCall& call, Sink& sink) {
  Stream& stream = sink.stream;
  if (!stream.failures) return;
  const Expr has_failed =
      test(">", {operation("size", integer_type, {*stream.failures}), number(0)});
  if (sink.options.flag("outputAssertFailedRows")) {
    Sink errors{folder_for_errors(sink, "assertFailure_"), stream};
    errors.name += " (failed asserts)";
    errors.stream.mark.reset();
    errors.stream.filter(has_failed);
    set_columns(errors.stream, {call.column("AssertErrors", *stream.failures)});
    call.compiler.add_sink(std::move(errors));
  }
  if (sink.options.flag("ignoreAssertFailedRows")) stream.filter(test("is not true", {has_failed}));
}

// A sink applies rows by their marks, so it would keep a row that was inserted and then deleted.
void audit_order_of_changes(const StepCall& call, const Sink& sink) {
  const bool changes_rows =
      sink.allows(Mark::Delete) || sink.allows(Mark::Update) || sink.allows(Mark::Upsert);
  if (!sink.stream.has_every_change || !changes_rows) return;

  Stream rows = sink.stream;
  std::vector<Expr> keys;
  for (const std::string& key : sink.list("keys"))
    keys.push_back(call.binder(rows).find(key, "", true)->value);
  if (keys.empty()) return;

  const Expr changes = rows.add(over(operation("count", long_type, {number(1)}), keys, {}));
  call.compiler.audits.push_back(
      {.rows = rows.node,
       .condition = test(">", {changes, number(1)}),
       .step = call.step.name,
       .noun = "change",
       .fate = "would be applied out of order, as others have the same key",
       .example = keys[0],
       .is_fatal = true,
       .hint = "set netChanges: true on the source, which then gives one row for each key"});
}

}  // namespace

Streams source_step(const StepCall& call) {
  if (!call.inputs.empty()) invalid("A source has no input stream.");
  Scanned scanned = call.compiler.environment.scan(call.settings);
  scanned.stream.sources = {call.step.name};
  return {project(call, std::move(scanned))};
}

Streams compose_step(const StepCall& call) {
  std::vector<const Syntax*> mappings;
  for (const Syntax* term : call.terms())
    mappings.append_range(term->kind == Syntax::Kind::Array ? pointers_to(term->items)
                                                            : std::vector{term});
  Streams inputs = call.inputs;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (i < mappings.size() && mappings[i]->is_call("mapColumn"))
      inputs[i] = mapped(call, inputs[i], mappings[i]->items);
    for (Column& column : inputs[i].columns) column.drifted = true;
  }
  const Value& reference = call.settings.binding["flowlet"];
  const std::string name = reference.is_null() ? call.settings.options.text("composition")
                                               : reference["referenceName"].string();
  NameMap<Stream> outputs = call.compiler.compose(call.compiler.environment.flowlet(name),
                                                  reference["parameters"], inputs);
  Streams made;
  for (const std::string& branch : call.step.branches) {
    if (!outputs.contains(branch))
      invalid(cat("The flowlet '", name, "' has no output '", branch, "'."),
              suggest(branch, keys_of(outputs)));
    made.push_back(outputs[branch]);
  }
  if (made.empty() && outputs.size() != 1)
    invalid(cat("The flowlet '", name, "' has ", counted(std::ssize(outputs), "output"),
                ", so they must be named."));
  return made.empty() ? Streams{outputs.begin()->second} : made;
}

Sink sink_step(const StepCall& call) {
  if (call.inputs.size() != 1) invalid("A sink takes one input stream.");
  Sink sink{call.settings, call.inputs[0]};
  read_partitioning(call, sink);
  sink.stream = mapped(call, sink.stream, call.clause("mapColumn"));
  set_failed_rows_aside(call, sink);
  if (sink.options.flag("outputRejectedData") &&
      sink.options.text("errorHandlingOption") == "allErrors")
    sink.rejects = folder_for_errors(sink, "rejectedData_");
  for (Column& key : sink.partition_keys) {
    const auto written = std::ranges::find(sink.stream.columns, key.value, &Column::value);
    if (written != sink.stream.columns.end()) key.name = written->name;
  }
  for (const Syntax& declared :
       sink.options.flag("validateSchema") ? call.clause("input") : std::span<const Syntax>()) {
    if (sink.options.text("format") == "table") {
      sink.validated.emplace_back(declared.text, declared.type);
      continue;
    }
    const Column* column = call.binder(sink.stream).find(declared.text, "", true);
    if (!column || common_type(column->value.type, declared.type) != declared.type)
      throw Error("DataFlowSchemaMismatch", cat("The rows have no column '", declared.text,
                                                "' of type ", declared.type.text(), "."));
  }
  for (const std::string& key : sink.list("keys")) {
    const bool may_drift_in =
        !call.compiler.environment.sees_data() && sink.options.flag("allowSchemaDrift");
    if (!may_drift_in && !call.binder(sink.stream).find(key, "", true))
      invalid(cat("The key '", key, "' is not among the columns that are written."),
              suggest(key, names_of(sink.stream.columns)));
  }
  audit_order_of_changes(call, sink);
  return sink;
}

}  // namespace weir::dataflow
