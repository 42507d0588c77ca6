#include "connectors/projects/model_scripts.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "connectors/projects/model_modules.hpp"
#include "connectors/projects/model_properties.hpp"
#include "connectors/projects/model_tables.hpp"
#include "connectors/projects/model_types.hpp"
#include "core/error.hpp"

namespace weir::connectors {
namespace {

std::string schema_script(const ModelElement& schema, const Model& /*model*/) {
  if (iequals(schema.name().last(), "[dbo]")) return "";
  return "CREATE SCHEMA " + schema.name().last();
}

std::string synonym_script(const ModelElement& synonym, const Model& /*model*/) {
  return cat("CREATE SYNONYM ", synonym.name().whole(), " FOR ", synonym.script("ForObjectScript"));
}

std::string sequence_script(const ModelElement& sequence, const Model& /*model*/) {
  std::string text = "CREATE SEQUENCE " + sequence.name().whole();
  for (const ModelElement& type : sequence.children("TypeSpecifier"))
    text += " AS " + data_type_of(type);

  const auto add = [&](std::string_view words, std::string_view property) {
    if (const std::string value = sequence.number(property); !value.empty())
      text += cat(" ", words, " ", value);
  };
  add("START WITH", "StartValue");
  add("INCREMENT BY", "Increment");
  add("MINVALUE", "MinValue");
  add("MAXVALUE", "MaxValue");
  if (sequence.is("IsCycling")) text += " CYCLE";
  return text;
}

std::string partition_function_script(const ModelElement& function, const Model& /*model*/) {
  std::vector<std::string> values;
  for (const ModelElement& value : function.children("BoundaryValues"))
    values.push_back(value.script("ExpressionScript"));

  return cat("CREATE PARTITION FUNCTION ", function.name().last(), " (",
             data_type_of(function.child("ParameterType")), ") AS RANGE ",
             function.property("Range") == "2" ? "RIGHT" : "LEFT", " FOR VALUES (",
             join(values, ", "), ")");
}

// Filegroups are passed over, so there is only the one.
std::string partition_scheme_script(const ModelElement& scheme, const Model& /*model*/) {
  return cat("CREATE PARTITION SCHEME ", scheme.name().last(), " AS PARTITION ",
             scheme.reference("PartitionFunction").last(), " ALL TO ([PRIMARY])");
}

struct Writer {
  std::string_view type;
  std::string (*write)(const ModelElement&, const Model&);
};

// In the order of building.
constexpr auto writers = std::to_array<Writer>({
    {"SqlSchema", schema_script},
    {"SqlXmlSchemaCollection", xml_schemas_script},
    {"SqlUserDefinedDataType", alias_type_script},
    {"SqlUserDefinedType", clr_type_script},
    {"SqlTableType", table_type_script},
    {"SqlSequence", sequence_script},
    {"SqlPartitionFunction", partition_function_script},
    {"SqlPartitionScheme", partition_scheme_script},
    {"SqlSynonym", synonym_script},
    {"SqlTable", table_script},
    {"SqlPrimaryKeyConstraint", constraint_script},
    {"SqlUniqueConstraint", constraint_script},
    {"SqlDefaultConstraint", constraint_script},
    {"SqlAggregate", module_script},
    {"SqlScalarFunction", module_script},
    {"SqlMultiStatementTableValuedFunction", module_script},
    {"SqlInlineTableValuedFunction", module_script},
    {"SqlView", module_script},
    {"SqlIndex", index_script},
    {"SqlCheckConstraint", constraint_script},
    {"SqlForeignKeyConstraint", constraint_script},
    {"SqlProcedure", module_script},
    {"SqlDmlTrigger", module_script},
    {"SqlDatabaseDdlTrigger", module_script},
    {"SqlExtendedProperty", extended_property_script},
});

constexpr auto security_types = std::to_array<std::string_view>({
    "SqlApplicationRole",
    "SqlAsymmetricKey",
    "SqlCertificate",
    "SqlColumnEncryptionKey",
    "SqlColumnMasterKey",
    "SqlCredential",
    "SqlDatabaseAuditSpecification",
    "SqlDatabaseCredential",
    "SqlDatabaseEncryptionKey",
    "SqlLogin",
    "SqlMasterKey",
    "SqlPermissionStatement",
    "SqlRole",
    "SqlRoleMembership",
    "SqlServerAudit",
    "SqlServerAuditSpecification",
    "SqlServerRoleMembership",
    "SqlSignature",
    "SqlSymmetricKey",
    "SqlUser",
    "SqlUserDefinedServerRole",
});

constexpr auto storage_types = std::to_array<std::string_view>({
    "SqlAssembly",
    "SqlAssemblyFile",
    "SqlColumnStoreIndex",
    "SqlExternalDataSource",
    "SqlExternalFileFormat",
    "SqlFile",
    "SqlFilegroup",
    "SqlFullTextCatalog",
    "SqlFullTextIndex",
    "SqlFullTextStopList",
    "SqlSearchProperty",
    "SqlSearchPropertyList",
    "SqlSelectiveXmlIndex",
    "SqlSpatialIndex",
    "SqlStatistic",
    "SqlXmlIndex",
});

}  // namespace

bool is_passed_over(std::string_view type) {
  return std::ranges::contains(security_types, type) || std::ranges::contains(storage_types, type);
}

std::vector<ModelElement> in_building_order(const Model& model) {
  // A temporal table would make its own history table, if that were not there already.
  const auto rank = [](const ModelElement& element) {
    const bool is_temporal = !element.references("TemporalSystemVersioningHistoryTable").empty();
    return std::pair(std::ranges::find(writers, element.type(), &Writer::type), is_temporal);
  };

  std::vector<ModelElement> elements = model.elements();
  std::ranges::stable_sort(elements, {}, rank);
  return elements;
}

std::string script_for(const ModelElement& element, const Model& model) {
  // The options are the project's settings, and no object.
  const std::string type = element.type();
  if (type == "SqlDatabaseOptions" || is_passed_over(type)) return "";

  const auto* writer = std::ranges::find(writers, type, &Writer::type);
  if (writer == writers.end()) throw unsupported(cat("the dacpac element ", type));
  return writer->write(element, model);
}

}  // namespace weir::connectors
