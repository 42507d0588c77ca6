#include "authoring/validate/report.hpp"

#include <algorithm>

#include "core/encoding.hpp"

namespace weir::authoring {
namespace {

Value or_null(const std::string& text) { return text.empty() ? Value() : text; }

template <class Texts>
Array as_array(const Texts& texts) {
  return {texts.begin(), texts.end()};
}

}  // namespace

Value to_value(const std::set<activities::Access>& accesses) {
  Array all;
  for (const auto& [service, name, is_procedure] : accesses)
    all.emplace_back(Object{{"linkedService", or_null(service)},
                            {"name", replace_all(name, unknown_text, "*")}});
  return all;
}

Value to_value(const Report& report) {
  Array diagnostics;
  for (const Diagnostic& found : report.diagnostics) {
    diagnostics.emplace_back(Object{{"severity", found.is_error() ? "error" : "warning"},
                                    {"code", found.code},
                                    {"message", found.message},
                                    {"file", or_null(found.where.file)},
                                    {"line", found.where.line == 0 ? Value() : found.where.line},
                                    {"pipeline", or_null(found.pipeline)},
                                    {"activity", or_null(found.activity)},
                                    {"hint", found.hint}});
  }
  Array pipelines;
  for (const Verdict& verdict : report.pipelines) {
    pipelines.emplace_back(Object{{"name", verdict.name},
                                  {"runnable", verdict.is_runnable()},
                                  {"needs", as_array(verdict.needs)},
                                  {"hosts", as_array(verdict.hosts)},
                                  {"secrets", as_array(verdict.secrets)},
                                  {"reads", to_value(verdict.reads)},
                                  {"writes", to_value(verdict.writes)}});
  }
  return Object{{"diagnostics", diagnostics}, {"pipelines", pipelines}};
}

Value to_sarif(const Report& report, const Path& folder) {
  const auto text = [](std::string_view content) { return Object{{"text", content}}; };
  Array described;
  for (const DiagnosticKind& kind : diagnostic_kinds()) {
    const bool is_risk = std::holds_alternative<Risk>(kind.id);
    if (is_risk || std::ranges::contains(report.diagnostics, kind.code, &Diagnostic::code))
      described.emplace_back(Object{{"id", kind.code}, {"shortDescription", text(kind.cause)}});
  }

  Array results;
  for (const Diagnostic& found : report.diagnostics) {
    const std::string uri = replace_all(
        percent_encode((folder / found.where.file).lexically_normal().string()), "%2F", "/");
    const Object place{{"artifactLocation", Object{{"uri", uri}}},
                       {"region", Object{{"startLine", std::max(found.where.line, 1U)}}}};
    results.emplace_back(Object{
        {"ruleId", found.code},
        {"level", found.is_error() ? "error" : "warning"},
        {"message", text(cat(found.message, found.hint.empty() ? "" : " Hint: ", found.hint))},
        {"locations", Array{Object{{"physicalLocation", place}}}}});
  }
  const Object tool{{"driver", Object{{"name", "weir"}, {"rules", described}}}};
  return Object{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                {"version", "2.1.0"},
                {"runs", Array{Object{{"tool", tool}, {"results", results}}}}};
}

}  // namespace weir::authoring
