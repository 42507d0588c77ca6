#include "connectors/databases/parameters.hpp"

#include "connectors/rows/converter.hpp"
#include "connectors/rows/spelling.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace weir::connectors {
namespace {

void judge(const SqlParameter& parameter, const Reporter& reporter) {
  if (parameter.value.is_null()) return;
  const std::string text = to_text(parameter.value);
  Converter({parameter.name}, parameter.type, {}, reporter)(std::string_view(text));

  const Kind kind = parameter.type.kind;
  const std::string sample = sample_of(text);
  const std::string subject =
      cat("The value ", sample, " of '", parameter.name, "' can be read with ");
  if ((kind == Kind::DateTime || kind == Kind::DateTimeOffset) &&
      Spelling(Spelling::Subject::Dates).observe(text)) {
    reporter.lose(Loss::AmbiguousDate,
                  {subject + "its day or its month first.", "write it as yyyy-MM-dd", sample});
  }
  if (kind <= Kind::Decimal && Spelling(Spelling::Subject::Numbers).observe(text)) {
    reporter.lose(Loss::AmbiguousNumber,
                  {subject + "its comma as a decimal point or between thousands.",
                   "write it with no comma", sample});
  }
}

}  // namespace

SqlParameter read_parameter(std::string_view name, const Properties& entry,
                            const Reporter& reporter) {
  SqlParameter parameter{.name = std::string(name.substr(name.starts_with('@') ? 1 : 0)),
                         .value = entry["value"]};
  const Value& value = parameter.value;
  if (iequals(value["type"].string(), "SecureString")) parameter.value = Value(value["value"]);
  Column& type = parameter.type;
  type.name = parameter.name;
  type.kind = entry.has("type")    ? parse_kind(entry.text("type"))
              : value.is_boolean() ? Kind::Boolean
              : value.is_integer() ? Kind::Int64
              : value.is_float()   ? Kind::Decimal
                                   : Kind::String;
  if (const auto number = Decimal::parse(trim(to_text(value)));
      number && !entry.text("direction").contains("Output")) {
    type.scale = number->scale;
    type.precision = std::max(number->digits(), number->scale);
  }
  parameter.output = entry.choice("direction", "Input Output InputOutput") != "Input";
  if (entry.choice("direction", "Input Output InputOutput") == "Output") parameter.value = {};
  judge(parameter, reporter);
  return parameter;
}

std::vector<SqlParameter> read_procedure_parameters(const Properties& settings,
                                                    const Reporter& reporter) {
  const Properties entries = settings.child("storedProcedureParameters");
  std::vector<SqlParameter> parameters;
  for (const auto& member : entries.value().object()) {
    parameters.push_back(read_parameter(member.first, entries.child(member.first), reporter));
  }
  return parameters;
}

Cell parameter_cell(const SqlParameter& parameter, std::string& storage) {
  if (parameter.value.is_null()) return {};
  storage = to_text(parameter.value);
  Converter convert({parameter.name}, parameter.type);
  Cell cell = convert(std::string_view(storage));
  if (const auto* text = std::get_if<std::string_view>(&cell))
    return std::string_view(storage = std::string(*text));
  return cell;
}

}  // namespace weir::connectors
