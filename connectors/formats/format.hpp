#pragma once

#include <functional>
#include <memory>

#include "connectors/resources.hpp"
#include "connectors/rows/batch.hpp"
#include "connectors/stores/store.hpp"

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

  // With its point, for a file whose name is generated.
  [[nodiscard]] virtual std::string extension() const = 0;
  // Files of one format whose signatures are equal are copied as bytes. Empty if they never are.
  [[nodiscard]] virtual std::string signature() const = 0;
  [[nodiscard]] virtual bool has_documents() const { return false; }
  [[nodiscard]] virtual bool has_header() const { return false; }

  // Null unless it is delimited text.
  [[nodiscard]] virtual const Dialect* dialect() const { return nullptr; }
  [[nodiscard]] const std::string& name() const { return name_; }

  // Each of these throws unless the format overrides it. A reader's errors have a line, if any.
  virtual void read_rows(Input& input, RowSink& sink) const;
  virtual void read_documents(Input& input, const TakeDocument& take) const;
  // The same, for a sink that has types of its own. A format that holds only text guesses none.
  virtual void read_documents_as_text(Input& input, const TakeDocument& take) const {
    read_documents(input, take);
  }
  // Its commit writes the last bytes; `output` is still to be committed after that.
  [[nodiscard]] virtual std::unique_ptr<RowWriter> write_to(Output& output) const;

protected:
  explicit Format(std::string name) : name_(std::move(name)) {}

private:
  std::string name_;
};

// `settings` are the `formatSettings` of the source or the sink.
std::unique_ptr<Format> make_format(const Dataset& dataset, const Properties& settings,
                                    const Reporter& reporter);

// The columns of a format that holds only text: named by the first row, or Prop_0 and so on.
Schema text_columns(const std::vector<std::optional<std::string>>& first_row, bool is_header);

std::unique_ptr<Format> make_delimited_format(const Properties& dataset, const Properties& settings,
                                              const Reporter& reporter);
std::unique_ptr<Format> make_excel_format(const Properties& dataset, const Properties& settings,
                                          const Reporter& reporter);
std::unique_ptr<Format> make_xml_format(const Properties& dataset, const Properties& settings,
                                        const Reporter& reporter);
std::unique_ptr<Format> make_json_format(const Properties& dataset, const Properties& settings,
                                         const Reporter& reporter);
std::unique_ptr<Format> make_parquet_format(const Properties& dataset, const Properties& settings,
                                            const Reporter& reporter);

}  // namespace weir::connectors
