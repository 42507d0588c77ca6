#include <algorithm>
#include <regex>

#include "core/json.hpp"
#include "daemon/monitor/views.hpp"

namespace weir::daemon {
namespace {

using authoring::Report;
using pipelines::Definition;
using pipelines::Kind;

Object describe(const Diagnostic& found, const std::string& activity) {
  return {{"severity", found.is_error() ? "error" : "warning"},
          {"code", found.code},
          {"message", found.message},
          {"hint", found.hint},
          {"file", found.where.file.empty() ? Value() : found.where.file},
          {"line", found.where.line == 0 ? Value() : found.where.line},
          {"activity", activity.empty() ? Value() : activity}};
}

bool concerns(const Diagnostic& found, Kind kind, const Definition& definition) {
  // A template holds many definitions in one file.
  if (!found.pipeline.empty() && kind == Kind::Pipeline)
    return iequals(found.pipeline, definition.name);
  return found.where.file == definition.file;
}

// The innermost activity that has something on that line, or "" if `json` has it outside any.
std::optional<std::string> activity_on(const Value& json, std::uint32_t line,
                                       bool lists_activities = true) {
  if (line == 0) return std::nullopt;
  for (const Value& item : json.array()) {
    if (const auto inner = activity_on(item, line, false))
      return inner->empty() && lists_activities ? to_text(item["name"]) : *inner;
  }
  for (const auto& [key, member] : json.object()) {
    if (auto inner = activity_on(member, line, iends_with(key, "activities"))) return inner;
  }
  if (json.line() != line) return std::nullopt;
  return "";
}

// A file that does not parse is known by its own name, which need not be that of what it holds.
std::string name_of(const Definitions& definitions, const Definition& definition) {
  if (definition.properties) return definition.name;
  for (const auto& [name, entry] : definitions.programs) {
    if (entry.good && entry.file == definition.file) return name;
  }

  // An editor writes the name first.
  static const std::regex first_name(R"re(\{\s*"name"\s*:\s*"([^"\\]+)")re");
  try {
    const std::string start =
        read_text_file(definitions.factory.root() / definition.file).substr(0, 1000);
    std::smatch found;
    const bool is_named =
        std::regex_search(start, found, first_name) && !found.prefix().str().contains('{');
    return is_named ? found[1].str() : definition.name;
  } catch (const Error&) {
    return definition.name;
  }
}

const Definition& definition_named(const Definitions& definitions, Kind kind,
                                   const std::string& name) {
  const auto& all = definitions.factory.all(kind);
  auto found =
      std::ranges::find_if(all, [&](const Definition& one) { return iequals(one.name, name); });
  if (found == all.end())
    found = std::ranges::find_if(
        all, [&](const Definition& one) { return iequals(name_of(definitions, one), name); });
  if (found != all.end()) return *found;
  throw Error("NotFound", cat("There is no ", pipelines::kind_name(kind), " '", name, "'."),
              suggest(name, names_of(all)));
}

// What runs in place of a pipeline whose definition is broken. Null if it is sound, or never was.
const Definitions::Entry<pipelines::Program>* last_good(const Definitions& definitions,
                                                        const std::string& name) {
  const auto found = definitions.programs.find(name);
  if (found == definitions.programs.end() || !found->second.fault || !found->second.good)
    return nullptr;
  return &found->second;
}

Object heading_of(const Definitions& definitions, const Definition& definition) {
  const Value json = definition.properties.value_or(Value());
  return {{"name", name_of(definitions, definition)},
          {"file", definition.file},
          {"folder", to_text(json["folder"]["name"])},
          {"description", to_text(json["description"])}};
}

const authoring::Verdict& verdict_on(const Report& report, const Definition& definition) {
  static const authoring::Verdict unknown;
  const auto found =
      std::ranges::find(report.pipelines, definition.name, &authoring::Verdict::name);
  return found == report.pipelines.end() ? unknown : *found;
}

Array parameters_of(const Value& pipeline) {
  Array parameters;
  try {
    for (const pipelines::Declaration& declared :
         pipelines::read_declarations(pipeline["parameters"])) {
      Object parameter{{"name", declared.name},
                       {"type", pipelines::type_name(declared.type)},
                       {"hasDefault", declared.default_value.has_value()}};
      if (declared.default_value && declared.type != pipelines::ValueType::SecureString)
        parameter.add("defaultValue", *declared.default_value);
      parameters.emplace_back(std::move(parameter));
    }
  } catch (const Error&) {
    return {};  // The findings say why.
  }
  return parameters;
}

}  // namespace

Value view_definitions(const Ask& ask, const Report& report) {
  const auto definitions = ask.site.catalog.current();
  std::set<const Diagnostic*> placed;
  const auto list = [&](Kind kind) {
    Array items;
    for (const Definition& definition : definitions->factory.all(kind)) {
      std::int64_t errors = 0;
      std::int64_t warnings = 0;
      for (const Diagnostic& found : report.diagnostics) {
        if (!concerns(found, kind, definition)) continue;
        ++(found.is_error() ? errors : warnings);
        placed.insert(&found);
      }
      Object item = heading_of(*definitions, definition);
      item.add("errors", errors);
      item.add("warnings", warnings);
      if (kind == Kind::Pipeline)
        item.add("runnable", verdict_on(report, definition).is_runnable() ||
                                 last_good(*definitions, name_of(*definitions, definition)));
      items.emplace_back(std::move(item));
    }
    return items;
  };
  Object view{{"pipelines", list(Kind::Pipeline)}, {"dataFlows", list(Kind::DataFlow)}};
  Array others;
  for (const Diagnostic& found : report.diagnostics) {
    if (!placed.contains(&found)) others.emplace_back(describe(found, {}));
  }
  view.add("findings", others);
  return ask.site.workspace.redactor().redact_definition(Value(view));
}

Value view_pipeline(const Ask& ask, const Report& report) {
  const auto definitions = ask.site.catalog.current();
  const Definition& definition = definition_named(*definitions, Kind::Pipeline, ask.name);
  const Value json = definition.properties.value_or(Value());
  const Redactor& redactor = ask.site.workspace.redactor();
  Array findings;
  for (const Diagnostic& found : report.diagnostics) {
    if (concerns(found, Kind::Pipeline, definition))
      findings.emplace_back(
          describe(found, found.activity.empty() && found.where.file == definition.file
                              ? activity_on(json["activities"], found.where.line).value_or("")
                              : found.activity));
  }
  const authoring::Verdict& verdict = verdict_on(report, definition);
  const std::string name = name_of(*definitions, definition);
  const auto* kept = last_good(*definitions, name);

  Object view = heading_of(*definitions, definition);
  view.add("findings", findings);
  view.add("lastGoodSince", kept && kept->fault ? Value(kept->fault->located_message()) : Value());
  view.add("needs", Array(verdict.needs.begin(), verdict.needs.end()));
  view.add("reads", authoring::to_value(verdict.reads));
  view.add("writes", authoring::to_value(verdict.writes));
  view = redactor.redact_definition(Value(view)).object();

  // The form must ask for those of the version that will run.
  Array parameters;
  for (const Value& declared : parameters_of(kept ? kept->good->sources["pipeline"][name] : json)) {
    Object parameter = declared.object();
    if (const Value* given = declared.object().find("defaultValue"))
      parameter.set("defaultValue", redactor.redact_definition(*given));
    parameters.emplace_back(std::move(parameter));
  }
  view.add("parameters", parameters);
  view.add("activities", outline_of(json["activities"], redactor));
  return view;
}

Value view_data_flow(const Ask& ask, const Report& report) {
  const auto definitions = ask.site.catalog.current();
  const Definition& definition = definition_named(*definitions, Kind::DataFlow, ask.name);
  Array findings;
  for (const Diagnostic& found : report.diagnostics) {
    if (concerns(found, Kind::DataFlow, definition))
      findings.emplace_back(describe(found, found.step));
  }
  Object view = heading_of(*definitions, definition);
  for (const auto& [key, value] : outline_of_flow(definitions->factory, definition))
    view.add(key, value);
  view.add("findings", findings);
  return ask.site.workspace.redactor().redact_definition(Value(view));
}

}  // namespace weir::daemon
