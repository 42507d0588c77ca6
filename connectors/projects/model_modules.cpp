#include "connectors/projects/model_modules.hpp"

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "connectors/projects/model_tables.hpp"
#include "connectors/projects/model_types.hpp"
#include "core/error.hpp"

namespace weir::connectors {
namespace {

// A variable cannot be quoted, so it is checked.
std::string variable_name(const std::string& name) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || !is_ascii(c) || std::string_view("@#$_").contains(c);
  };
  if (!name.starts_with('@') || !std::ranges::all_of(name, is_plain))
    throw Error("InvalidProject", cat(sample_of(name), " is not the name of a variable."));
  return name;
}

std::string parameters_of(const ModelElement& module) {
  std::vector<std::string> parameters;
  for (const ModelElement& parameter : module.children("Parameters")) {
    std::string text = variable_name(parameter.name().parts.back());
    text += " " + data_type_of(parameter.child("Type"));
    if (!parameter.property("DefaultExpressionScript").empty())
      text += " = " + parameter.script("DefaultExpressionScript");
    if (parameter.is("IsOutput")) text += " OUTPUT";
    if (parameter.is("IsReadOnly")) text += " READONLY";
    parameters.push_back(text);
  }
  return join(parameters, ", ");
}

std::string view_header(const ModelElement& view) {
  std::vector<std::string> columns;
  for (const ModelElement& column : view.children("Columns"))
    columns.push_back(column.name().last());

  std::string header = "CREATE VIEW " + view.name().whole();
  if (!columns.empty()) header += cat(" (", join(columns, ", "), ")");
  if (view.is("IsSchemaBound")) header += " WITH SCHEMABINDING";
  return header + " AS";
}

std::string trigger_header(const ModelElement& trigger) {
  std::vector<std::string> events;
  if (trigger.is("IsInsertTrigger")) events.emplace_back("INSERT");
  if (trigger.is("IsUpdateTrigger")) events.emplace_back("UPDATE");
  if (trigger.is("IsDeleteTrigger")) events.emplace_back("DELETE");

  const bool is_instead = trigger.property("SqlTriggerType") == "3";
  return cat("CREATE TRIGGER ", trigger.name().whole(), " ON ", trigger.reference("Parent").whole(),
             is_instead ? " INSTEAD OF " : " AFTER ", join(events, ", "), " AS");
}

std::string function_header(const ModelElement& function, const Model& model) {
  const std::string start =
      cat("CREATE FUNCTION ", function.name().whole(), " (", parameters_of(function), ") RETURNS ");
  if (function.type() == "SqlInlineTableValuedFunction") return start + "TABLE AS RETURN";

  if (function.type() == "SqlScalarFunction") {
    const bool skips_nulls = function.is("DoReturnNullForNullInput");
    return cat(start, data_type_of(function.child("Type")),
               skips_nulls ? " WITH RETURNS NULL ON NULL INPUT" : "", " AS");
  }

  // A CLR function's table has no variable.
  const std::string variable = function.property("ReturnTableVariable");
  return cat(start, variable.empty() ? "" : variable_name(variable), " TABLE ",
             table_body(function, model), " AS");
}

// All that comes before the body, made from the model.
std::string header_of(const ModelElement& module, const Model& model) {
  const std::string type = module.type();
  if (type == "SqlView") return view_header(module);
  if (type == "SqlDmlTrigger") return trigger_header(module);
  if (type.ends_with("Function")) return function_header(module, model);
  if (type == "SqlProcedure")
    return cat("CREATE PROCEDURE ", module.name().whole(), " ", parameters_of(module), " AS");
  if (type == "SqlAggregate") {
    return cat("CREATE AGGREGATE ", module.name().whole(), " (", parameters_of(module),
               ") RETURNS ", data_type_of(module.child("ReturnType")));
  }
  throw unsupported(cat("a ", type, " whose text is not in the dacpac"));
}

std::string external_name(const ModelElement& body) {
  ModelName name = body.reference("Assembly");
  name.parts.push_back(body.property("ClassName"));
  if (!body.property("MethodName").empty()) name.parts.push_back(body.property("MethodName"));
  return "EXTERNAL NAME " + name.whole();
}

std::string definition_of(const ModelElement& module, const Model& model) {
  const bool is_function = module.type().ends_with("Function");
  const ModelElement body = is_function ? module.child("FunctionBody") : module;
  if (!body.references("Assembly").empty())
    return cat(header_of(module, model), " ", external_name(body));

  const std::string text = body.property(module.type() == "SqlView" ? "QueryScript" : "BodyScript");

  // The words round the body are mostly kept as they were written, with every option.
  const std::optional<ModelElement> written = body.annotation("SysCommentsObjectAnnotation");
  if (written && !written->property("HeaderContents").empty()) {
    const bool is_apart = !text.empty() && is_space(text[0]);
    return cat(written->property("HeaderContents"), is_apart ? "" : "\n", text,
               written->property("FooterContents"));
  }
  return cat(header_of(module, model), "\n", text,
             module.is("IsWithCheckOption") ? "\nWITH CHECK OPTION" : "");
}

}  // namespace

std::string module_script(const ModelElement& module, const Model& model) {
  std::string text;
  if (!module.is("IsAnsiNullsOn", true)) text += "SET ANSI_NULLS OFF\nGO\n";
  if (!module.is("IsQuotedIdentifierOn", true)) text += "SET QUOTED_IDENTIFIER OFF\nGO\n";
  text += definition_of(module, model);

  if (module.type() == "SqlDmlTrigger" && module.is("IsDisabled")) {
    text += cat("\nGO\nDISABLE TRIGGER ", module.name().whole(), " ON ",
                module.reference("Parent").whole());
  }
  if (module.type() == "SqlDatabaseDdlTrigger" && module.is("IsDisabled"))
    text += cat("\nGO\nDISABLE TRIGGER ", module.name().whole(), " ON DATABASE");
  return text;
}

}  // namespace weir::connectors
