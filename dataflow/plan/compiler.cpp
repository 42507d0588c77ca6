#include "dataflow/plan/compiler.hpp"

#include <algorithm>
#include <set>

#include "core/json.hpp"
#include "core/override.hpp"
#include "dataflow/plan/steps.hpp"
#include "dataflow/plan/usage.hpp"

namespace weir::dataflow {
namespace {

struct StepType {
  std::string_view names;
  std::size_t least_inputs;
  std::size_t most_inputs;
  std::string_view options;
  Streams (*compile)(const StepCall&);
};

constexpr std::size_t many = 1000;
constexpr StepType step_types[] = {
    {"aggregate", 1, 1, "", aggregate_step},
    {"alterRow", 1, 1, "", alter_row_step},
    {"assert", 1, many, "abort", assert_step},
    {"cast", 1, 1, "errors", cast_step},
    {"compose", 0, many, "composition compositionParameters", compose_step},
    {"derive", 1, 1, "", derive_step},
    {"exists", 2, 2, "negate", exists_step},
    {"filter", 1, 1, "", filter_step},
    {"foldDown", 1, 1, "", flatten_step},
    {"join", 2, 2, "joinType matchType ignoreSpaces scoreColumn", join_step},
    {"keyGenerate", 1, 1, "startAt stepValue", numbering_step},
    {"lookup", 2, 2, "multiple pickup", lookup_step},
    {"parse stringify", 1, 1,
     "format documentForm columnDelimiter columnNamesAsHeader nullValue namespaces", parse_step},
    {"pivot", 1, 1, "columnNaming lateral", pivot_step},
    {"rank", 1, 1, "dense caseInsensitive", numbering_step},
    {"select output", 1, 1, "", select_step},
    {"sort", 1, 1, "caseInsensitive partitionLevel", sort_step},
    {"split", 1, 1, "disjoint", split_step},
    {"union", 1, many, "byName", union_step},
    {"unpivot", 1, 1, "lateral ignoreNullPivots", unpivot_step},
    {"window", 1, 1, "startRowOffset endRowOffset startRange endRange rangeSpecified", window_step},
};

// A name that is near to a known one is a slip. Any other may be one that only ADF has.
[[noreturn]] void refuse_step(const std::string& name) {
  std::vector<std::string> known{"source", "sink"};
  for (const StepType& type : step_types) known.append_range(split(type.names, " "));

  const std::string near = did_you_mean(name, known);
  if (near.empty() || name == "call") refuse("the transformation " + name);
  invalid(cat("There is no transformation '", name, "'."), near);
}

Streams transform(const StepCall& call) {
  const Syntax& syntax = call.step.call;
  const auto* type = std::ranges::find_if(
      step_types, [&](const StepType& known) { return syntax.is_call(known.names); });
  if (type == std::end(step_types)) refuse_step(syntax.text);
  if (call.inputs.size() < type->least_inputs || call.inputs.size() > type->most_inputs)
    invalid(cat("It takes ", counted(static_cast<std::int64_t>(type->least_inputs), "input stream"),
                ", not ", call.inputs.size(), "."));
  call.settings.accept(type->options);
  return type->compile(call);
}

// A value that reads no row of a stream may still read a cache.
Value evaluate(Engine& engine, const Expr& value) {
  if (value.is_constant()) return engine.evaluate(value);
  const Node one_row{.outputs = {{new_column(integer_type), number(1)}},
                     .stored = "(SELECT 1) AS one"};
  return engine.rows(to_sql(engine.dialect(), std::make_shared<Node>(one_row), {value}))[0][0];
}

bool needs_row_number(const Syntax& syntax) {
  return syntax.is_call("random nextSequence") ||
         std::ranges::any_of(syntax.items, needs_row_number);
}

bool calls_uuid(const Expr& value) {
  return value.is("uuid") || std::ranges::any_of(value.arguments, calls_uuid);
}

// Computes the rows now, and has the stream read them from where they are kept.
void keep_rows(Stream& stream, Engine& engine) {
  std::vector<Expr> kept;
  Node scan;
  for (std::set<int> seen; Expr* value : stream.held()) {
    *value = stream.add(*value);
    if (!seen.insert(value->id).second) continue;
    const bool is_typed = !value->type.is(TypeId::Null);
    scan.outputs.push_back(
        {*value, is_typed ? sql_value(value->type, cat("v", kept.size())) : Expr()});
    if (is_typed) kept.push_back(*value);
  }
  kept.push_back(number(0));  // A table needs a column.
  scan.stored = engine.keep(to_sql(engine.dialect(), stream.node, kept));
  scan.kept_from = stream.node;
  stream.node = std::make_shared<Node>(std::move(scan));
}

// Where a sink's rows were last chosen, before any columns were added to them.
NodePointer rows_of(const Sink& sink) {
  NodePointer node = sink.stream.node;
  while (node->kind == Node::Kind::Extend) node = node->inputs[0];
  return node;
}

void find_marks_taken_by_others(std::vector<Sink>& sinks) {
  for (Sink& sink : sinks) {
    for (const Sink& other : sinks) {
      if (&other == &sink || !sink.stream.mark || other.stream.mark != sink.stream.mark) continue;
      if (!descends_from(other.stream.node, rows_of(sink)) &&
          !descends_from(sink.stream.node, rows_of(other)))
        continue;
      for (const Mark mark : sink.stream.ruled) {
        if (other.allows(mark)) sink.taken_by_others.insert(mark);
      }
    }
  }
}

}  // namespace

std::string_view verb_of(Mark mark) {
  static constexpr std::array verbs = {"delete", "update", "upsert", "insert"};
  return verbs[static_cast<std::size_t>(mark)];
}

std::string_view option_for(Mark mark) {
  static constexpr std::array options = {"deletable", "updateable", "upsertable", "insertable"};
  return options[static_cast<std::size_t>(mark)];
}

bool Sink::allows(Mark mark) const { return options.flag(option_for(mark), mark == Mark::Insert); }

void Terminal::accept(std::string_view known) const {
  for (const auto& [key, value] : options.value().object()) {
    if (is_one_of(key, known) || !options.has(key) || value == Value(false) ||
        is_one_of(key,
                  "allowSchemaDrift validateSchema skipDuplicateMapInputs skipDuplicateMapOutputs "
                  "broadcast batchSize staged stageInsert allowCopyCommand partitionColumn "
                  "isolationLevel "
                  "saveOrder umask compressionLevel store order")) {
      continue;
    }
    refuse(cat("the option '", key, "' here"));
  }
}

std::vector<std::string> Sink::list(std::string_view option) const {
  std::vector<std::string> texts;
  for (const Value& item : options[option].array()) texts.push_back(to_text(item));
  return texts;
}

Error at_step(Error fault, std::string_view kind, std::string_view name) {
  if (fault.code == "Cancelled" || !fault.step.empty()) return fault;
  fault.step = name;
  fault.message =
      cat("at ", upper(kind.substr(0, 1)), kind.substr(1), " '", name, "': ", fault.message);
  return fault;
}

std::vector<const Syntax*> StepCall::clauses(std::string_view names) const {
  std::vector<const Syntax*> found = pointers_to(step.call.items);
  std::erase_if(found, [&](const Syntax* item) { return !item->is_call(names); });
  return found;
}

std::span<const Syntax> StepCall::clause(std::string_view name) const {
  const auto found = clauses(name);
  return found.empty() ? std::span<const Syntax>() : found[0]->items;
}

std::vector<const Syntax*> StepCall::terms(std::string_view others) const {
  std::vector<const Syntax*> found = pointers_to(step.call.items);
  std::erase_if(found, [&](const Syntax* item) {
    return item->kind == Syntax::Kind::Option || item->is_call(cat("partitionBy ", others));
  });
  return found;
}

const Syntax& StepCall::declared() const {
  const auto columns = clause("output");
  if (columns.size() != 1 || columns[0].kind != Syntax::Kind::Declaration)
    invalid("It needs output(name as long).");
  return columns[0];
}

Compiler::Compiler(Environment& outside, const pipelines::DataFlow& flow,
                   const std::optional<NameMap<Expr>>& arguments, Ticks now,
                   std::vector<Audit>& all_audits)
    : environment(outside), audits(all_audits), flow_(flow) {
  surroundings = {
      [&outside](const Expr& value) { return evaluate(outside.engine(), value); },
      [&outside](Notice notice, const std::string& message) { outside.warn(notice, message); },
      [this](const std::string& name) {
        stream(name);
        const auto sink = sinks_.find(name);
        if (sink == sinks_.end() || !sink->second.is_cache())
          invalid(cat("'", name, "' is not a cache sink."));
        return std::pair(sink->second.stream, sink->second.list("keys"));
      },
      now};
  surroundings.note_collision = [this](std::string_view function) {
    if (!open_.empty()) environment.note_collision(open_.back(), function);
  };
  load_libraries();

  try {
    text_ = flow.script();
    script_ = parse_script(text_);
    for (std::set<std::string, IgnoreCase> names; const Step& step : script_.steps) {
      if (!names.insert(step.name).second) invalid(cat("Two steps are named '", step.name, "'."));
      if (step.call.is_call("sink") && !step.branches.empty())
        invalid(cat("The sink '", step.name, "' cannot have branches."));
    }
    bind_parameters(arguments);
  } catch (const Error& error) {
    throw error.at(flow.place_of(error.script_line));
  }
}

void Compiler::load_libraries() {
  for (const Value& reference : flow_.properties["udfLibraries"].array()) {
    const pipelines::DataFlow& library = environment.flowlet(reference["referenceName"].string());
    try {
      for (UserFunction& function : parse_library(library.script()))
        surroundings.user_functions.try_emplace(std::string(function.name), std::move(function));
    } catch (const Error& error) {
      throw error.at(library.place_of(error.script_line));
    }
  }
}

Expr Compiler::default_of(const Syntax& parameter, bool may_be_given) {
  try {
    if (parameter.items.empty())
      invalid(cat("The parameter '", parameter.text, "' has no value, and no default."));
    const Stream none;
    return Binder(surroundings, none).bind(parameter.items[0]);
  } catch (Error& error) {
    surroundings.fault_offset.reset();
    if (may_be_given) return {};

    if (!parameter.items.empty())
      error.message =
          cat("In the default of the parameter '", parameter.text, "': ", error.message);
    error.script_line = line_at(text_, parameter.offset);
    throw;
  }
}

void Compiler::bind_parameters(const std::optional<NameMap<Expr>>& arguments) {
  const NameMap<Expr> values = arguments.value_or(NameMap<Expr>());
  for (const Syntax& declared : script_.parameters) {
    const auto given = values.find(declared.text);
    const bool may_be_given = !arguments && environment.may_be_given(declared.text);
    const Expr value = given == values.end() ? default_of(declared, may_be_given) : given->second;

    const Expr& typed = surroundings.parameters[declared.text] = convert(value, declared.type);
    if (may_lose(value.type, declared.type) && !may_be_given &&
        surroundings.evaluate(was_lost(value, typed)).boolean()) {
      invalid(cat("The parameter '", declared.text, "' is of type ", declared.type.text(),
                  ", which cannot hold ", to_json(surroundings.evaluate(value)), "."));
    }
  }

  for (const auto& argument : values) {
    if (surroundings.parameters.contains(argument.first)) continue;
    environment.warn(Notice::ArgumentUnused, cat("The data flow '", flow_.name,
                                                 "' has no parameter '", argument.first, "'."));
  }
}

std::string Compiler::argument_text(const Value& written) {
  const Value& value = written.is_object() ? written["value"] : written;
  if (value.is_null()) return {};
  return value.is_string() ? value.string() : to_json(value);
}

NameMap<Expr> Compiler::bind_arguments(const Value& given, Surroundings& caller) {
  NameMap<Expr> arguments;
  for (const auto& [name, written] : given.object()) {
    const std::string text = argument_text(written);
    if (text.empty()) continue;

    try {
      const Stream none;
      arguments[name] = Binder(caller, none).bind(parse_expression(text));
    } catch (const Error& error) {
      invalid(cat("The value of the parameter '", name, "', ", abbreviate(text),
                  ", is not a data flow expression. ", error.message),
              "text needs quotes of its own, as in \"'@{pipeline().RunId}'\"");
    }
  }
  return arguments;
}

const Step& Compiler::find(const std::string& name) const {
  const std::string wanted = name.substr(0, name.find('@'));
  auto found = std::ranges::find(script_.steps, wanted, &Step::name);
  if (found == script_.steps.end())
    found = std::ranges::find_if(script_.steps,
                                 [&](const Step& step) { return iequals(step.name, wanted); });
  if (found == script_.steps.end())
    invalid(cat("There is no stream '", name, "'."), suggest(wanted, names_of(script_.steps)));
  return *found;
}

const Stream& Compiler::stream(const std::string& name) {
  if (const auto known = streams_.find(name); known != streams_.end()) return known->second;
  const Step& step = find(name);
  if (std::ranges::contains(open_, step.name))
    invalid(cat("The streams feed each other: ", join(open_, " <- "), " <- ", step.name, "."));
  if (open_.size() > 500) invalid("The flow has more than 500 steps in a row.");
  open_.push_back(step.name);
  try {
    if (!streams_.contains(step.branches.empty() ? step.name
                                                 : cat(step.name, "@", step.branches[0])))
      compile(step);
  } catch (Error& error) {
    if (error.code == "DataFlowInvalid" ||
        (error.code == "Unsupported" && !step.call.is_call("source")))
      locate(error, text_, std::exchange(surroundings.fault_offset, {}).value_or(step.call.offset));
    const std::uint32_t line =
        error.script_line > 0 ? error.script_line : line_at(text_, step.call.offset);
    throw at_step(error, step.call.text, step.name).at(flow_.place_of(line));
  }
  open_.pop_back();
  const auto made = streams_.find(name);
  if (made == streams_.end())
    invalid(cat("There is no stream '", name, "'."),
            cat("'", step.name, "' has the branches ", join(step.branches, ", "), "; write ",
                step.name, "@branch"));
  return made->second;
}

Terminal Compiler::terminal(const Step& step) {
  Object options;
  for (const Syntax& item : step.call.items) {
    const Stream none;
    if (item.kind == Syntax::Kind::Option && item.text != "compositionParameters")
      options.set(item.text, Binder(surroundings, none).constant(item.items[0]));
  }
  Terminal found{
      step.name, {}, Properties(options), flow_.place_of(line_at(text_, step.call.offset))};
  for (const char* group : {"sources", "transformations", "sinks"}) {
    for (const Value& entry : flow_.properties[group].array()) {
      if (iequals(entry["name"].string(), step.name)) found.binding = entry;
    }
  }
  return found;
}

void Compiler::compile(const Step& step) {
  StepCall call{*this, step, {}, terminal(step)};
  for (const std::string& input : step.inputs) call.inputs.push_back(stream(input));
  const Override expansions(surroundings.expansions, 0);
  const Override row_number(surroundings.row_number, std::optional<Expr>());
  if (!call.inputs.empty() && needs_row_number(step.call)) {
    Stream& rows = call.inputs[0];
    surroundings.row_number = rows.add(over(operation("rowNumber", long_type), {}, rows.order));
    rows.is_in_order = false;
  }

  Streams made;
  if (step.call.is_call("source")) {
    made = source_step(call);
  } else if (step.call.is_call("input")) {
    const auto earlier = std::ranges::count_if(script_.steps, [&](const Step& other) {
      return &other < &step && other.call.is_call("input");
    });
    const auto place =
        static_cast<std::size_t>(call.settings.options.integer("order", earlier, 0, many));
    if (place >= inputs_.size()) invalid("No stream is given for this input of the flowlet.");
    made = {project(call, {inputs_[place]})};
  } else if (step.call.is_call("sink")) {
    made = {(sinks_[step.name] = sink_step(call)).stream};
  } else {
    made = transform(call);
  }
  for (std::size_t i = 0; i < made.size(); ++i) {
    const std::string name =
        step.branches.empty() ? step.name : cat(step.name, "@", step.branches[i]);
    if (!step.call.is_call("sink")) {
      shorten_order(made[i]);
      if (sizes_.repeats_too_often(made[i].node))
        invalid("Its streams are united too many times over.");
      // An engine computes a stream anew for each reader, and they must all see the same values.
      if (const NodePointer node = made[i].node;
          environment.sees_data() && (draws_at_random(node) || sizes_.is_too_large(node))) {
        keep_rows(made[i], environment.engine());
        sizes_.note_kept(node, made[i].node);
      }
    }
    for (Column& column : made[i].columns) column.path.insert(column.path.end(), {step.name, name});
    streams_[name] = std::move(made[i]);
  }
}

// Each node is looked at once, so this finds only what the latest step has added.
bool Compiler::draws_at_random(const NodePointer& node) {
  if (!searched_.insert(node).second) return false;
  bool draws = node->condition && calls_uuid(*node->condition);
  for (const Output& output : node->outputs) draws = draws || calls_uuid(output.value);
  for (const NodePointer& input : node->inputs) draws = draws_at_random(input) || draws;
  return draws;
}

std::vector<Sink> Compiler::sinks() {
  std::vector<Sink> all;
  for (const Step& step : script_.steps) {
    if (!step.call.is_call("sink")) continue;
    stream(step.name);
    all.push_back(sinks_.at(step.name));
  }
  all.append_range(extra_sinks_);
  std::ranges::stable_sort(all, {}, [](const Sink& sink) {
    return sink.options.integer("saveOrder", INT32_MAX, 0, INT32_MAX);
  });
  find_marks_taken_by_others(all);
  return all;
}

void Compiler::audit(const Step& step, std::vector<Binder::Loss>& losses, const Stream& rows) {
  for (const auto& [condition, value, type] : std::exchange(losses, {})) {
    const auto column = std::ranges::find(rows.columns, value, &Column::value);
    audits.push_back(
        {rows.node, condition, step.name, "value",
         cat(column == rows.columns.end() ? "" : cat("of '", column->name, "' "),
             "could not be converted to ", abbreviate(type.text()), " and became NULL"),
         value});
  }
}

NameMap<Stream> Compiler::compose(const pipelines::DataFlow& flowlet, const Value& parameters,
                                  const std::vector<Stream>& inputs) {
  if (depth_ > 16) invalid(cat("The flowlet '", flowlet.name, "' uses itself."));
  Compiler inner(environment, flowlet, bind_arguments(parameters, surroundings), surroundings.now,
                 audits);
  inner.depth_ = depth_ + 1;
  inner.inputs_ = inputs;
  NameMap<Stream> outputs;
  for (const Step& step : inner.script_.steps) {
    if (step.call.is_call("sink")) refuse("a sink inside a flowlet");
    if (step.call.is_call("output")) outputs[step.name] = inner.stream(step.name);
  }
  return outputs;
}

}  // namespace weir::dataflow
