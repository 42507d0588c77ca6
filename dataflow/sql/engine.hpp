#pragma once

#include <functional>
#include <stop_token>

#include "connectors/stores/store.hpp"
#include "core/text.hpp"
#include "core/value.hpp"
#include "dataflow/sql/dialect.hpp"

namespace arrow {
class RecordBatch;
}

namespace weir::dataflow {

struct Field {
  std::string name;
  Type type;
};

// The rows of a kept table that agree in `keys`, which lie together.
struct Part {
  std::int64_t first = 0;  // Their rowids.
  std::int64_t last = 0;
};

inline std::string within(const Part& part) {
  return cat(" WHERE rowid BETWEEN ", part.first, " AND ", part.last);
}

// Rows that are to be files in a folder of a store.
struct Files {
  connectors::Store& store;
  std::string folder;
  std::string columns;  // What follows SELECT.
  std::string rows;     // What follows FROM: a kept table, unless there are no parts.
  std::string codec;
  bool may_split = false;  // Whether a part may be several files.
  std::string keys;
  std::vector<Part> parts;
  std::string field_ids;  // As DuckDB writes them, so only for the local engine.
};
using TakeFile = std::function<void(std::size_t part, const connectors::MadeFile&)>;

// Computes the rows of one flow.
class Engine {
public:
  virtual ~Engine() = default;
  [[nodiscard]] virtual const Dialect& dialect() const = 0;

  // Each row as an array.
  virtual std::vector<Array> rows(const std::string& sql) = 0;
  virtual Value evaluate(const Expr& constant) = 0;
  // Keeps the rows of a query, and gives the name of the table that has them. Its `rowid` rises in
  // the query's order; whether * includes that is up to the engine.
  virtual std::string keep(const std::string& sql) = 0;
  // A file lasts only as long as the call that takes it.
  virtual void write_parquet(const Files& files, const TakeFile& take) = 0;

  std::int64_t count(const std::string& from_and_where) {
    return rows("SELECT count(*) FROM " + from_and_where)[0][0].integer();
  }
};

// The engine inside weir. It works in a folder of its own, where it spills what memory cannot hold.
class LocalEngine : public Engine {
public:
  virtual void query(const std::string& sql,
                     const std::function<void(const arrow::RecordBatch&)>& take) = 0;
  // Runs none of it.
  virtual std::vector<Field> describe(const std::string& sql) = 0;
  // Throws if a query's names or types are wrong. Quicker than describing it.
  virtual void check(const std::string& sql) = 0;
  // What follows FROM to read these Parquet files as one table. To match the columns of files that
  // differ, it keeps them all open.
  [[nodiscard]] virtual std::string scan(const std::vector<std::string>& files,
                                         bool have_one_schema) const = 0;
  // Gives the files that hold the query's rows. Unless `may_split`, that is one.
  virtual std::vector<Path> save(const std::string& sql, std::string_view codec,
                                 bool may_split) = 0;
};

// Loads DuckDB if this is its first use. `memory_limit` is as DuckDB writes it, or empty.
std::unique_ptr<LocalEngine> open_duckdb(const Path& folder, const std::string& memory_limit,
                                         std::stop_token stop);

}  // namespace weir::dataflow
