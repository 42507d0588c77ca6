#pragma once

#include <functional>
#include <memory>

#include "connectors/rows/batch.hpp"
#include "connectors/stores/store.hpp"
#include "core/reporter.hpp"
#include "core/text.hpp"
#include "core/value.hpp"

namespace weir::connectors {

// The most that one row or document may take up.
constexpr std::size_t max_record_bytes = 64 << 20;

// False when no more are wanted.
using TakeDocument = std::function<bool(const Value&)>;

struct Dialect;

// How a file's bytes stand for rows, or for documents that rows are drawn from.
class Format {
public:
  virtual ~Format() = default;

  // Files of one format whose signatures are equal are copied as bytes. Empty if they never are.
  [[nodiscard]] virtual std::string signature() const = 0;
  [[nodiscard]] virtual bool has_documents() const { return false; }
  [[nodiscard]] virtual bool has_header() const { return false; }

  // Null unless it is delimited text.
  [[nodiscard]] virtual const Dialect* dialect() const { return nullptr; }
  // How the pages of its files are compressed. Empty unless it is Parquet.
  [[nodiscard]] virtual std::string parquet_codec() const { return {}; }
  // False for bytes with no meaning.
  [[nodiscard]] virtual bool has_rows() const { return true; }
  // False if it calls its columns Prop_0, Prop_1 and so on.
  [[nodiscard]] virtual bool names_columns() const { return true; }

  // Each of these throws unless the format overrides it. A reader's errors have a line, if any.
  virtual void read_rows(Input& input, RowSink& sink, const Reporter& reporter) const;
  virtual void read_documents(Input& input, const TakeDocument& take,
                              const Reporter& reporter) const;
  // The same, for a sink that has types of its own. A format that holds only text guesses none.
  virtual void read_documents_as_text(Input& input, const TakeDocument& take,
                                      const Reporter& reporter) const {
    read_documents(input, take, reporter);
  }
  // Its commit writes the last bytes; `output` is still to be committed after that.
  [[nodiscard]] virtual std::unique_ptr<RowWriter> write_to(Output& output,
                                                            const Reporter& reporter) const;
};

using FormatPointer = std::shared_ptr<const Format>;

// The columns of a format that holds only text: named by the first row, or Prop_0 and so on.
Schema text_columns(const std::vector<std::optional<std::string>>& first_row, bool is_header);

FormatPointer binary_format();
FormatPointer delimited_format(const Dialect& dialect);
// `codec` is snappy, gzip or none. Files with another can only be read.
FormatPointer parquet_format(std::string codec);

struct JsonOptions {
  enum class Layout : std::uint8_t { AsFound, Lines, Array };

  std::string encoding;
  Layout layout = Layout::AsFound;  // Rows that were in no file are written as Lines.
  bool is_loose = false;            // It may have comments, single quotes and bare names.
};
FormatPointer json_format(JsonOptions options);

struct XmlOptions {
  std::string encoding;
  std::string null_text;
  // Whether text that looks like a number or a Boolean becomes one. Unless that is stated, it does
  // only where no digit can be lost.
  std::optional<bool> detects_types;
  bool keeps_namespaces = true;
  Value prefixes;  // By the namespace's address.
};
FormatPointer xml_format(XmlOptions options);

}  // namespace weir::connectors
