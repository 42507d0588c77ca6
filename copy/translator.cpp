#include "copy/translator.hpp"

#include <algorithm>

#include "core/json.hpp"
#include "datasets/tuning.hpp"

namespace weir::copy {
namespace {

JsonPath named(std::string_view name) { return {true, {std::string(name)}}; }

JsonPath read_path(const Properties& owner, std::string_view key) {
  if (!owner.is_known(key)) return named(owner.text(key));
  try {
    return JsonPath::parse(owner.text(key));
  } catch (const Error& error) {
    throw owner.placed(error, key);
  }
}

std::optional<std::string> stated(const Properties& side, std::string_view key) {
  if (side[key].is_null()) return std::nullopt;
  return side.text(key);
}

Column read_type(const Properties& side) {
  Column type;
  try {
    type.kind = parse_kind(side.text("type"));
  } catch (const Error& error) {
    throw side.placed(error, "type");
  }
  if (iequals(side.text("type"), "Date") || iequals(side.text("physicalType"), "date"))
    type.sql_type = "date";
  type.is_day = iequals(side.text("type"), "Date");
  if (type.kind != Kind::Decimal) return type;

  // For a number that has no limit, the editor writes one that no decimal has.
  const std::int64_t precision = side.integer("precision", type.precision, 1, INT32_MAX);
  type.precision = static_cast<int>(std::min<std::int64_t>(precision, max_decimal_digits));
  type.scale = static_cast<int>(
      side.integer("scale", std::min(type.scale, type.precision), 0, type.precision));
  return type;
}

MappedColumn read_side(const Properties& side) {
  MappedColumn column{.ordinal = static_cast<std::size_t>(side.integer("ordinal", 0, 0, 1'000'000)),
                      .has_scale = side.has("scale"),
                      .format = stated(side, "format"),
                      .culture = stated(side, "culture")};

  const std::string name = side.text("name");
  if (!name.empty()) column.path = named(name);
  if (side.has("path")) column.path = read_path(side, "path");
  if (side.has("type") && side.is_known("type")) column.type = read_type(side);

  // The editor writes these for types that have no use for them.
  side.pass_over("precision scale");
  pass_over_tuning(side, Owner::Mapping);
  return column;
}

Translator::Mapping read_mapping(const Properties& entry) {
  const Properties source = entry.child("source");
  const Translator::Mapping mapping{read_side(source), read_side(entry.child("sink"))};
  if (!mapping.source.path && mapping.source.ordinal == 0 && source.is_known("ordinal"))
    source.reject("name", "given, or else an ordinal");

  const auto is_index = [](const auto& step) { return std::holds_alternative<std::size_t>(step); };
  if (mapping.sink.path && std::ranges::any_of(mapping.sink.path->steps, is_index))
    throw entry.placed(unsupported("an array index in a sink's path"), "sink");
  return mapping;
}

// The older forms are {"a": "x"} and "a: x, b: y".
std::vector<std::pair<std::string, std::string>> read_pairs(const Properties& translator,
                                                            std::string_view key) {
  std::vector<std::pair<std::string, std::string>> pairs;
  const Value& written = translator[key];
  const auto names_a_column = [](const Object::Member& pair) {
    return !trim(pair.second.string()).empty();
  };
  const bool is_sound =
      written.is_string() ||
      (written.is_object() && std::ranges::all_of(written.object(), names_a_column));
  if (!is_sound && translator.has(key))
    translator.reject(key, R"(text such as "a: x, b: y", or an object such as {"a": "x"})");

  for (const auto& [from, to] : written.object()) pairs.emplace_back(trim(from), trim(to.string()));
  if (written.string().empty() || !translator.is_known(key)) return pairs;

  for (const std::string& pair : split(written.string(), ",")) {
    const std::vector<std::string> sides = split(pair, ":");
    if (sides.size() != 2) {
      throw Error("InvalidSetting",
                  cat("'", trim(pair), "' in ", key, " is not of the form source: sink."));
    }
    pairs.emplace_back(trim(sides[0]), trim(sides[1]));
  }
  return pairs;
}

Conversion read_conversion(const Properties& settings) {
  Conversion conversion{
      .boolean_as_number = settings.flag("treatBooleanAsNumber"),
      .culture = settings.text("culture"),
      .date_format = settings.text("dateFormat"),
      .date_time_format = settings.text("dateTimeFormat"),
      .offset_format = settings.text("dateTimeOffsetFormat"),
      .time_span_format = settings.text("timeSpanFormat", settings.text("timeFormat"))};
  if (settings.has("allowDataTruncation"))
    conversion.allows_truncation = settings.flag("allowDataTruncation");
  return conversion;
}

}  // namespace

Translator Translator::read(const Properties& written) {
  Translator translator{.writes_nested_as_text = written.flag("mapComplexValuesToString")};
  if (written.has("collectionReference"))
    translator.collection = read_path(written, "collectionReference");

  // Without typeConversion ADF passes over these settings, so they would not do here what they
  // do there.
  const Properties conversions = written.child("typeConversionSettings");
  translator.conversion = read_conversion(conversions);
  const Conversion& given = translator.conversion;
  const bool changes_values =
      given.boolean_as_number || !given.culture.empty() ||
      !cat(given.date_format, given.date_time_format, given.offset_format, given.time_span_format)
           .empty();
  if (!written.flag("typeConversion", true) && changes_values) {
    throw written.placed(unsupported("typeConversionSettings while typeConversion is false",
                                     "set it to true, or take those settings out"),
                         "typeConversion");
  }

  std::vector<Mapping>& mappings = translator.mappings;
  for (const Properties& entry : written.children("mappings"))
    mappings.push_back(read_mapping(entry));
  for (const auto& [from, to] : read_pairs(written, "columnMappings"))
    mappings.push_back({{named(from)}, {named(to)}});
  for (const auto& [from, to] : read_pairs(written, "schemaMapping"))
    mappings.push_back({{JsonPath::parse(from)}, {named(to)}});

  // Fabric's way to make columns of nested values, where no mapping names them.
  if (!mappings.empty() &&
      !written.child("columnFlattenSettings").flag("expandArrayIntoMultipleRows"))
    written.pass_over("columnFlattenSettings");

  const auto sink_ordinal = [](const Mapping& mapping) { return mapping.sink.ordinal; };
  if (!std::ranges::contains(mappings, std::size_t{0}, sink_ordinal))
    std::ranges::stable_sort(mappings, {}, sink_ordinal);
  return translator;
}

Shape Translator::shape(bool sink_has_documents) const {
  Shape shape{.whole = sink_has_documents && mappings.empty() && !collection,
              .collection = collection,
              .expects_flat = !sink_has_documents && !mappings.empty() && !writes_nested_as_text};
  for (const Mapping& mapping : mappings) shape.paths.push_back(mapping.source.path.value());
  return shape;
}

}  // namespace weir::copy
