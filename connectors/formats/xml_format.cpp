#include <fcntl.h>

#include "connectors/formats/format.hpp"
#include "connectors/formats/text_encoding.hpp"
#include "core/json.hpp"
#include "expressions/xml.hpp"

namespace weir::connectors {
namespace {

// A number only if JSON would write it so, which leaves 007 and +44 as the text that they are.
Value detected(std::string text) {
  if (const auto flag = parse_boolean(text)) return *flag;
  const std::string_view digits = std::string_view(text).substr(text.starts_with('-') ? 1 : 0);
  const bool plain = !digits.empty() && is_digit(digits[0]) && is_digit(digits.back()) &&
                     (digits[0] != '0' || digits.size() == 1 || digits[1] == '.');
  return plain && parse_double(text) ? Value::exact_number(text) : Value(std::move(text));
}

// The same, but only where the number is written back the same: 1.10 and 12E3 may be no numbers.
Value detected_if_sure(std::string text) {
  const Value value = detected(text);
  return value.is_number() && to_text(value) != text ? Value(std::move(text)) : value;
}

Value undetected(std::string text) { return text; }

// What the document's own declaration says.
std::string declared_encoding(const File& file) {
  std::string start(200, '\0');
  start.resize(File(file.alias(), O_RDONLY).read(start.data(), start.size()));
  const std::size_t key = start.substr(0, start.find("?>")).find("encoding");
  if (!start.starts_with("<?xml") || key == start.npos) return {};
  const std::size_t open = start.find_first_of("'\"", key) + 1;
  std::string name = start.substr(open, start.find_first_of("'\"", open) - open);
  // The declaration could be read as ASCII, so a claim of UTF-16 is wrong.
  return istarts_with(name, "UTF-") ? "" : name;
}

class XmlFormat final : public Format {
public:
  XmlFormat(const Properties& dataset, const Properties& settings, Reporter reporter)
      : Format("Xml"), encoding_(dataset.text("encodingName")), reporter_(std::move(reporter)) {
    if (settings.choice("validationMode", "none xsd dtd") != "none")
      settings.refuse("validationMode");

    const auto reading = [&](Value (*read)(std::string)) -> expressions::XmlReading {
      if (settings.has("detectDataType"))
        read = settings.flag("detectDataType") ? detected : undetected;
      return {settings.flag("namespaces", true), settings["namespacePrefixes"],
              [null = dataset.text("nullValue"), read](std::string text) {
                return text == null ? Value() : read(std::move(text));
              }};
    };
    typed_ = reading(detected_if_sure);
    as_text_ = reading(undetected);
  }

  [[nodiscard]] std::string extension() const override { return ".xml"; }
  [[nodiscard]] std::string signature() const override { return {}; }
  [[nodiscard]] bool has_documents() const override { return true; }

  void read_documents(Input& input, const TakeDocument& take) const override {
    take(read(input, typed_));
  }
  void read_documents_as_text(Input& input, const TakeDocument& take) const override {
    take(read(input, as_text_));
  }

private:
  Value read(Input& input, const expressions::XmlReading& reading) const {
    File file = input.as_file();
    const std::string encoding = encoding_.empty() ? declared_encoding(file) : encoding_;
    const auto bytes = read_file(std::move(file));
    bytes->name = input.name;
    return expressions::read_xml_document(
        read_all(*decoding(*bytes, encoding, reporter_), max_record_bytes), reading);
  }

  std::string encoding_;
  // They differ only if the source does not mention detectDataType.
  expressions::XmlReading typed_;
  expressions::XmlReading as_text_;
  Reporter reporter_;
};

}  // namespace

std::unique_ptr<Format> make_xml_format(const Properties& dataset, const Properties& settings,
                                        const Reporter& reporter) {
  return std::make_unique<XmlFormat>(dataset, settings, reporter);
}

}  // namespace weir::connectors
