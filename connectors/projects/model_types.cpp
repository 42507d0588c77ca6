#include "connectors/projects/model_types.hpp"

namespace weir::connectors {

std::string data_type_of(const ModelElement& specifier) {
  ModelName type = specifier.reference("Type");
  if (type.parts.size() == 2 && type.parts[0] == "sys") type.parts.erase(type.parts.begin());

  // A type of the user's has a schema, and brings its own size.
  std::string name = type.whole();
  if (type.parts.size() > 1) return name;

  const std::string& plain = type.parts[0];
  const std::string length = specifier.number("Length");
  const std::string precision = specifier.number("Precision");
  // The model leaves out a scale of 0, though T-SQL's own default for a time is 7.
  const std::string scale = specifier.number("Scale", "0");

  if (specifier.is("IsMax")) return name + "(max)";
  if (is_one_of(plain, "decimal numeric"))
    return cat(name, "(", specifier.number("Precision", "18"), ", ", scale, ")");
  if (is_one_of(plain, "datetime2 datetimeoffset time")) return cat(name, "(", scale, ")");
  if (iequals(plain, "float") && !precision.empty()) return cat(name, "(", precision, ")");
  if (!length.empty() && !iequals(plain, "sysname")) return cat(name, "(", length, ")");
  return name;
}

std::string alias_type_script(const ModelElement& type, const Model& /*model*/) {
  return cat("CREATE TYPE ", type.name().whole(), " FROM ", data_type_of(type),
             type.is("IsNullable", true) ? " NULL" : " NOT NULL");
}

std::string clr_type_script(const ModelElement& type, const Model& /*model*/) {
  return cat("CREATE TYPE ", type.name().whole(), " EXTERNAL NAME ",
             type.reference("Assembly").last(), ".", enclose(type.property("ClassName"), '[', ']'));
}

std::string xml_schemas_script(const ModelElement& collection, const Model& /*model*/) {
  return cat("CREATE XML SCHEMA COLLECTION ", collection.name().whole(), " AS ",
             collection.script("SchemaExpression"));
}

}  // namespace weir::connectors
