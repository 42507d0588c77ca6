#include "connectors/formats/format.hpp"

#include <algorithm>
#include <set>

namespace weir::connectors {
namespace {

// Bytes with no meaning.
class BinaryFormat final : public Format {
public:
  BinaryFormat() : Format("Binary") {}
  [[nodiscard]] std::string extension() const override { return {}; }
  [[nodiscard]] std::string signature() const override { return "binary"; }
};

}  // namespace

void Format::read_rows(Input& /*input*/, RowSink& /*sink*/) const {
  throw Error(
      "FormatNotSupported",
      cat("A ", name_, " dataset has no rows to read, and copies only to another of its type."));
}

void Format::read_documents(Input& /*input*/, const TakeDocument& /*take*/) const {
  throw Error("FormatNotSupported", cat("A ", name_, " dataset has no documents to read."));
}

std::unique_ptr<RowWriter> Format::write_to(Output& /*output*/) const {
  throw Error("FormatNotSupported",
              cat("Rows cannot be written to a dataset of type ", name_, "."));
}

std::unique_ptr<Format> make_format(const Dataset& dataset, const Properties& settings,
                                    const Reporter& reporter) {
  static constexpr std::pair<std::string_view, decltype(&make_json_format)> makers[] = {
      {"DelimitedText", make_delimited_format},
      {"Excel", make_excel_format},
      {"Json", make_json_format},
      {"Parquet", make_parquet_format},
      {"Xml", make_xml_format}};
  for (const auto& [type, make] : makers) {
    if (iequals(dataset.type, type)) return make(dataset.properties, settings, reporter);
  }
  if (iequals(dataset.type, "Binary")) return std::make_unique<BinaryFormat>();
  throw unsupported(cat("the dataset type ", dataset.type, ", which '", dataset.name, "' has"));
}

Schema text_columns(const std::vector<std::optional<std::string>>& first_row, bool is_header) {
  Schema schema;
  for (std::set<std::string> names; const auto& cell : first_row) {
    const std::size_t number = schema.size() + 1;
    if (is_header && cell.value_or("").empty()) {
      throw Error("DelimitedTextColumnNameNotAllowNull",
                  cat("column ", number, ": The header has no name here."));
    }
    const std::string name = is_header ? *cell : cat("Prop_", number - 1);
    if (is_header && !names.insert(name).second) {
      throw Error("UserErrorDuplicateColumnName",
                  cat("column ", number, ": The header has the name '", name, "' twice."));
    }
    schema.push_back({name});
  }
  return schema;
}

}  // namespace weir::connectors
