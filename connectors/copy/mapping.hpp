#pragma once

#include "connectors/copy/transfer.hpp"
#include "connectors/copy/translator.hpp"
#include "connectors/rows/converter.hpp"

namespace weir::connectors {

// What is known of a sink before any row comes.
struct Target {
  bool takes_documents = false;
  bool is_text = false;
  Schema columns;  // Of a table that exists.
};

// Chooses, names and converts columns on their way to another sink. That sink begins once: the
// columns of later files are brought into line with the first's.
class Mapper final : public RowSink {
public:
  // With `shaped`, the columns that come in are the mappings' paths, in their order.
  Mapper(Transfer& transfer, const Translator& translator, bool shaped, const Target& target,
         RowSink& next);

  void begin(const Schema& schema) override;
  bool write(const Batch& batch) override;
  void reject(const Error& fault, std::string_view row) override;
  // Begins the next sink, if no file did, and reports what conversions dropped or guessed.
  void finish();
  // After `begin`, the column that each written one comes from. Nothing for one that is converted,
  // other than from a decimal to its digits.
  [[nodiscard]] std::vector<std::optional<std::size_t>> plain_inputs() const;

private:
  struct Route {
    std::optional<std::size_t> input;  // None gives NULL.
    Column output;
    Translator::Mapping mapping;
    std::vector<Converter> steps;
    bool writes_digits = false;
  };

  [[nodiscard]] Route route_for(const Translator::Mapping& mapping, std::size_t position,
                                const Schema& schema) const;
  [[nodiscard]] Conventions conventions_for(const Route& route, const Column& to) const;
  void convert_to(Route& route, Column to) const;
  void fit_to_target(Route& route) const;
  [[nodiscard]] std::vector<Route> aligned(std::vector<Route> routes) const;
  Cell convert(Route& route, const Batch& batch, std::int64_t row) const;
  // The rows whose values all convert.
  std::vector<std::int64_t> compatible_rows(const Batch& batch);
  void report_warnings();

  Transfer& transfer_;
  const Translator& translator_;
  bool shaped_;
  const Target& target_;
  RowSink& next_;
  std::optional<Schema> output_;
  std::vector<Route> routes_;
};

}  // namespace weir::connectors
