#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "connectors/duckdb/native_function.hpp"
#include "core/error.hpp"

namespace arrow {
class RecordBatchReader;
class RecordBatch;
}  // namespace arrow

// DuckDB, which is loaded through ADBC when it is first needed, so that no other work waits for it.
namespace weir::connectors::duckdb {

// What DuckDB reported, in its own words.
struct Fault : Error {
  explicit Fault(const std::string& text) : Error("DuckDbFault", text) {}
};

// A database in memory, to which files can be attached. It installs and loads no extension.
class Instance {
public:
  explicit Instance(const std::vector<std::pair<std::string, std::string>>& settings);
  ~Instance();

private:
  friend class Connection;
  struct Handle;
  std::unique_ptr<Handle> handle_;
};

// For one thread at a time. Its calls throw a Fault, or interrupted() once `stop` has fired.
class Connection {
public:
  Connection(std::shared_ptr<Instance> instance, std::stop_token stop);
  ~Connection();

  void run(const std::string& sql, const std::function<void(arrow::RecordBatchReader&)>& read);
  void define(const NativeFunction& function);
  // Reads a result to its end.
  void execute(const std::string& sql);
  // Null at the end of the result.
  std::shared_ptr<arrow::RecordBatch> next(arrow::RecordBatchReader& reader) const;

private:
  struct Handle;
  std::shared_ptr<Instance> instance_;
  std::unique_ptr<Handle> handle_;
};

}  // namespace weir::connectors::duckdb
