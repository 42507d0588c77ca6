#pragma once

#include "copy/transfer.hpp"

namespace arrow {
class Schema;
}

namespace weir::copy {

// Sets rows aside in a scratch file, to be handed on later.
class Spool final : public RowSink {
public:
  explicit Spool(Transfer& transfer);
  ~Spool() override;

  void begin(const Schema& schema) override;
  bool write(const Batch& batch) override;
  void reject(const Error& fault, std::string_view row) override { transfer_.reject(fault, row); }

  // Hands over all that it was given, in order.
  void replay(RowSink& sink);

private:
  // A batch whose arrays, and then whose lines, are in the file.
  struct Stored {
    Batch rest;
    std::shared_ptr<arrow::Schema> layout;
    std::int64_t size = 0;
    std::size_t line_count = 0;
  };

  Batch read_back(const Stored& stored);

  Transfer& transfer_;
  File file_ = scratch_file();
  std::vector<std::variant<Schema, Stored>> entries_;
};

}  // namespace weir::copy
