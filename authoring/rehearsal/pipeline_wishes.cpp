#include "authoring/rehearsal/pipeline_wishes.hpp"

#include <algorithm>
#include <ranges>

#include "authoring/rehearsal/expression_wishes.hpp"
#include "authoring/rehearsal/names.hpp"
#include "core/json.hpp"
#include "datasets/formats.hpp"
#include "expressions/functions.hpp"

namespace weir::authoring {
namespace {

using pipelines::Kind;
using pipelines::ValueType;
using Form = Wish::Form;
using Role = Wish::Role;

// What a setting of an activity, a dataset or a linked service takes.
Wish wish_for_setting(std::string_view key) {
  static const std::pair<std::string_view, Wish> table[] = {
      {"sqlReaderQuery query oracleReaderQuery text", Wish::as(Role::Query)},
      {"preCopyScript", Wish::as(Role::Statement)},
      {"storedProcedureName sqlReaderStoredProcedureName", Wish::as(Role::Procedure)},
      {"table tableName objectApiName entityName", Wish::as(Role::Table)},
      {"schema", Wish::as(Role::Schema)},
      {"fileName wildcardFileName fileListPath", Wish::as(Role::File)},
      {"folderPath container fileSystem bucketName wildcardFolderPath", Wish::as(Role::Folder)},
      {"url functionAppUrl baseUrl serviceEndpoint", Wish::as(Role::Url)},
      {"modifiedDatetimeStart", {.form = Form::Time, .role = Role::Early}},
      {"modifiedDatetimeEnd", {.form = Form::Time, .role = Role::Late}},
      {"keys", Wish::list_of(Wish::one_of({"id"}))},
      {"upsertSettings", Wish::one_of({Object{{"keys", Array{"id"}}}})},
      {"translator", Wish::one_of({Object{{"type", "TabularTranslator"}}})},
      {"headers additionalHeaders paginationRules storedProcedureParameters",
       Wish::one_of({Object()})},
      {"columnDelimiter", Wish::one_of({","})},
      {"rowDelimiter", Wish::one_of({"\n"})},
      {"quoteChar escapeChar", Wish::one_of({"\""})},
      {"encodingName", Wish::one_of({"UTF-8"})},
      {"compressionCodec partitionOption", Wish::one_of({"none"})},
      {"compressionLevel", Wish::one_of({"Optimal"})},
      {"method requestMethod", Wish::one_of({"GET"})},
      {"writeBehavior", Wish::one_of({"insert"})},
      {"tableOption", Wish::one_of({"autoCreate"})},
      {"range", Wish::one_of({"A1"})},
      {"skipLineCount sheetIndex", Wish::one_of({0})},
      {"timeout queryTimeout httpRequestTimeout", Wish::one_of({"01:00:00"})},
      {"firstRowAsHeader recursive firstRowOnly enableStaging", Wish::of(Form::Boolean)},
      {"waitTimeInSeconds batchCount retry parallelCopies maxRowsPerFile sleep writeBatchSize",
       Wish::of(Form::Integer)},
      {"retryIntervalInSeconds", Wish::one_of({30})},
  };
  for (const auto& [keys, wish] : table) {
    if (is_one_of(key, keys)) return wish;
  }
  return {};
}

// Of a parameter of a procedure or a script.
Wish wish_for_sql_type(const Value& entry) try {
  Wish wish = Wish::typed({.kind = connectors::parse_kind(entry["type"].string())});
  wish.type.reset();
  return wish;
} catch (const Error&) {
  return {};
}

bool is_wrapped(const Value& json) {
  return iequals(json["type"].string(), "Expression") && json.object().find("value");
}

bool may_fail(const pipelines::Block* block) {
  const auto follows_success = [](const pipelines::Dependency& dependency) {
    return std::ranges::contains(dependency.met_by, pipelines::Outcome::Succeeded);
  };
  return block && std::ranges::any_of(block->activities, [&](const pipelines::Activity& activity) {
           return iequals(activity.type, "Fail") &&
                  std::ranges::all_of(activity.depends_on, follows_success);
         });
}

// An If is steered away from a Fail, or else to where there is work.
Wish wish_for_if(const pipelines::Activity& activity) {
  const pipelines::Block* then = activity.block("ifTrueActivities");
  const pipelines::Block* otherwise = activity.block("ifFalseActivities");
  if (may_fail(then) != may_fail(otherwise)) return truth_wish(!may_fail(then), true);

  const auto work_in = [](const pipelines::Block* block) {
    return block ? block->names().size() : 0;
  };
  return truth_wish(work_in(then) >= work_in(otherwise), false);
}

Wish wish_for_switch(const pipelines::Activity& activity) {
  Wish wish{.is_text = true, .insists = true};
  for (const pipelines::Block& block : activity.blocks) {
    if (block.label.starts_with("case:") && !may_fail(&block) && !block.activities.empty())
      wish.choices.emplace_back(block.label.substr(5));
  }
  return wish;
}

class Reader {
public:
  explicit Reader(const pipelines::Factory& factory) : factory_(factory) {}

  // A pipeline that calls itself sees what has been found so far.
  const PipelineWishes& read(const std::string& name);

  [[nodiscard]] Value properties_of(Kind kind, const std::string& name) const {
    try {
      return factory_.find(kind, name).properties.value_or(Value());
    } catch (const Error&) {
      return {};  // The run will say so.
    }
  }

  FactoryWishes all;

private:
  const pipelines::Factory& factory_;
};

// Goes through one pipeline from its end to its start, since wishes travel against the data.
class Walk {
public:
  Walk(Reader& reader, PipelineWishes& wishes) : reader_(reader), wishes_(wishes) {}

  void run() {
    // A wish may pass through several variables and loops, and activities are in no order.
    constexpr int most_passes = 6;
    for (int pass = 0; pass < most_passes; ++pass) {
      const auto before = std::tuple(wishes_.activities, variables_, items_);
      for (const Step& step : wishes_.outline->steps | std::views::reverse) visit(step);
      if (before == std::tuple(wishes_.activities, variables_, items_)) break;
    }
  }

private:
  void visit(const Step& step) {
    step_ = &step;
    const Value own = step.own_json();
    for (const auto& [key, json] : own.object()) {
      if (step.is(pipelines::calling_types) && iequals(key, "parameters")) {
        const PipelineWishes& child = reader_.read(own["pipeline"]["referenceName"].string());
        trace(json, Wish(child.parameters));
        wishes_.global_parameters.merge(Wish(child.global_parameters));
      } else if (step.is("ExecuteDataFlow") && iequals(key, "dataflow")) {
        flow_arguments(json);
      } else if (const auto wish = wish_by_activity(step, key)) {
        trace(json, *wish);
      } else {
        setting(key, json);
      }
    }
  }

  [[nodiscard]] std::optional<Wish> wish_by_activity(const Step& step, std::string_view key) const {
    const std::string& name = step.activity.name;
    if (iequals(key, "expression"))
      return step.is("Until") ? truth_wish(true, true) : wish_for_if(step.activity);
    if (iequals(key, "condition")) return truth_wish(true, true);
    if (iequals(key, "on")) return wish_for_switch(step.activity);

    const Value& settings = step.settings();
    if (iequals(key, "url") && to_json(settings["authentication"]["resource"]).contains("//vault."))
      return Wish{.role = Role::Url,
                  .suffixes = {"/secrets/" + join(words_of_name("secret " + name), "-")}};

    if (iequals(key, "items")) {
      Wish list = Wish::list_of(items_[name]);
      if (step.is("Filter")) list.merge(wishes_.output_of(name)["value"]);
      if (wishes_.output_of(name)["FilteredItemsCount"].choices == Array{1}) list.most = 1;
      return list;
    }

    if (!iequals(key, "value")) return std::nullopt;
    const std::string& variable = step.settings()["variableName"].string();
    Wish wish = variables_[variable];
    if (step.is("AppendVariable")) return wish.element();

    // A variable takes only its own type.
    const auto* declared =
        pipelines::find_declaration(wishes_.outline->pipeline.variables, variable);
    if (declared) wish.merge(wish_for_type(declared->type));
    return wish;
  }

  void flow_arguments(const Value& reference) {
    const Value flow = reader_.properties_of(Kind::DataFlow, reference["referenceName"].string());
    for (const char* group : {"sources", "sinks"}) {
      for (const Value& step : flow["typeProperties"][group].array()) {
        arguments(Kind::Dataset, step["dataset"]["referenceName"].string(),
                  reference["datasetParameters"][step["name"].string()]);
      }
    }

    // A flow's argument is an expression of its own, so outside quotes only a number will do.
    for (const auto& [name, json] : reference["parameters"].object())
      trace(json, to_json(json).contains("'@{") ? Wish() : Wish::of(Form::Integer));
    trace(reference["linkedServiceParameters"], {});
  }

  // Follows what is passed to a dataset or a linked service to where that uses it.
  void arguments(Kind kind, const std::string& name, const Value& passed) {
    const Value properties = reader_.properties_of(kind, name);
    Wish parameters;
    for (const auto& [parameter, declared] : properties["parameters"].object()) {
      if (is_one_of(declared["type"].string(), "int integer"))
        parameters.member(parameter).form = Form::Integer;
      if (is_one_of(declared["type"].string(), "bool boolean"))
        parameters.member(parameter).form = Form::Boolean;
    }

    Wish* outer = std::exchange(resource_parameters_, &parameters);
    const datasets::FormatKind* format = datasets::find_format(properties["type"].string());
    extension_ = format ? split(format->extensions, " ")[0] : "";
    setting("", properties["typeProperties"]);
    if (kind == Kind::Dataset) setting("linkedServiceName", properties["linkedServiceName"]);
    resource_parameters_ = outer;

    trace(passed, parameters);
  }

  void setting(std::string_view key, const Value& json) {
    if (const std::string& name = json["referenceName"].string(); !name.empty()) {
      const bool is_dataset = is_one_of(key, "dataset inputs outputs");
      return arguments(is_dataset ? Kind::Dataset : Kind::LinkedService, name, json["parameters"]);
    }

    if (json.is_string() || is_wrapped(json) || iequals(key, "keys")) {
      Wish wish = wish_for_setting(key);
      if (iequals(key, "fileName")) wish.extension = extension_;
      return trace(json, wish);
    }

    for (const Value& item : json.array()) setting(key, item);
    for (const auto& [inner, member] : json.object()) {
      if (iequals(inner, "value") && json["type"].is_string()) {
        trace(member, wish_for_sql_type(json));
      } else if (is_one_of(inner, "body baseParameters")) {
        trace(member, {});  // Its keys are the user's own.
      } else {
        setting(inner, member);
      }
    }
  }

  void trace(const Value& json, const Wish& wish) {
    if (is_wrapped(json)) return trace(json["value"], wish);
    for (const Value& item : json.array()) trace(item, wish.element());
    for (const auto& [key, member] : json.object()) trace(member, wish[key]);
    if (!json.is_string()) return;

    for (Expression& expression : expressions_in(json)) {
      fill_in_constants(expression.root);
      trace_wish(expression.root, wish, std::bind_front(&Walk::note, this));
    }
  }

  // A variable that nothing sets is its author's way to name a constant.
  void fill_in_constants(expressions::Node& node) const {
    for (expressions::Node& child : node.children) fill_in_constants(child);
    if (!node.function || node.function->name != "variables") return;

    const Outline& outline = *wishes_.outline;
    const std::string name = node.children[0].value.string();
    const auto sets_it = [&](const Step& step) {
      return iequals(step.settings()["variableName"].string(), name);
    };
    const pipelines::Declaration* declared =
        pipelines::find_declaration(outline.pipeline.variables, name);
    if (declared && declared->default_value && std::ranges::none_of(outline.steps, sets_it))
      node = {.value = *declared->default_value};
  }

  void note(std::string_view function, const std::string& argument, const Wish& wish) {
    if (function == "activity") {
      wishes_.activities.member(argument).merge(wish);
    } else if (function == "variables") {
      variables_.member(argument).merge(wish);
    } else if (function == "pipeline") {
      wishes_.parameters.merge(wish["parameters"]);
      wishes_.global_parameters.merge(wish["globalParameters"]);
    } else if (function == "item") {
      const Step* loop = step_->is("Filter") ? step_ : step_->within("ForEach");
      if (loop) items_.member(loop->activity.name).merge(wish);
    } else if (resource_parameters_) {
      resource_parameters_->merge(wish);
    }
  }

  Reader& reader_;
  PipelineWishes& wishes_;
  Wish variables_;
  Wish items_;  // Of each ForEach and each Filter.

  // Where the walk is.
  const Step* step_ = nullptr;
  Wish* resource_parameters_ = nullptr;
  std::string extension_;
};

const PipelineWishes& Reader::read(const std::string& name) {
  static const PipelineWishes none;
  const auto& definitions = factory_.all(Kind::Pipeline);
  auto found = std::ranges::find(definitions, name, &pipelines::Definition::name);
  if (found == definitions.end())
    found =
        std::ranges::find_if(definitions, [&](const auto& one) { return iequals(one.name, name); });
  if (found == definitions.end()) return none;

  const auto [entry, is_new] = all.try_emplace(found->name);
  PipelineWishes& wishes = entry->second;
  if (!is_new) return wishes;

  try {
    const pipelines::Definition& definition = factory_.find(Kind::Pipeline, found->name);
    wishes.outline = std::make_unique<Outline>(pipelines::read_pipeline(definition), definition);
  } catch (const Error&) {
    return wishes;  // The run will say so.
  }

  // An argument of any type becomes text as it is passed.
  for (const pipelines::Declaration& declared : wishes.outline->pipeline.parameters)
    wishes.parameters.member(declared.name).form = wish_for_type(declared.type).form;
  Walk(*this, wishes).run();
  return wishes;
}

}  // namespace

FactoryWishes read_wishes(const pipelines::Factory& factory) {
  Reader reader(factory);
  for (const pipelines::Definition& definition : factory.all(Kind::Pipeline))
    reader.read(definition.name);
  return std::move(reader.all);
}

const PipelineWishes* find_wishes(const FactoryWishes& all, const std::string& name) {
  auto found = all.find(name);
  if (found == all.end())
    found =
        std::ranges::find_if(all, [&](const auto& entry) { return iequals(entry.first, name); });
  return found == all.end() ? nullptr : &found->second;
}

Wish wish_for_type(ValueType type) {
  switch (type) {
    case ValueType::Int: return Wish::of(Form::Integer);
    case ValueType::Float: return Wish::of(Form::Number);
    case ValueType::Bool: return Wish::of(Form::Boolean);
    case ValueType::Array: return Wish::of(Form::List);
    case ValueType::Object: return Wish::of(Form::Record);
    default: return {.is_text = true};
  }
}

}  // namespace weir::authoring
