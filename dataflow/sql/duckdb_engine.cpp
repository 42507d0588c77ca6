#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <set>
#include <thread>

#include "connectors/duckdb/driver.hpp"
#include "connectors/rows/arrow_values.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "dataflow/sql/engine.hpp"
#include "dataflow/sql/native_functions.hpp"

namespace weir::dataflow {
namespace {

Type type_of(const arrow::DataType& given) {
  using arrow::Type;
  dataflow::Type type;
  const auto simple = [](TypeId id) { return dataflow::Type{id}; };
  switch (given.id()) {
    case Type::BOOL: return boolean_type;
    case Type::INT8: return simple(TypeId::Byte);
    case Type::UINT8:
    case Type::INT16: return simple(TypeId::Short);
    case Type::UINT16:
    case Type::INT32: return integer_type;
    case Type::UINT32:
    case Type::INT64: return long_type;
    case Type::UINT64: return long_type.as_decimal();
    case Type::FLOAT: return simple(TypeId::Float);
    case Type::DOUBLE: return double_type;
    case Type::DATE32: return date_type;
    case Type::TIMESTAMP: return timestamp_type;
    case Type::BINARY: return simple(TypeId::Binary);
    case Type::DECIMAL128:
      return dataflow::Type::decimal(static_cast<const arrow::DecimalType&>(given).precision(),
                                     static_cast<const arrow::DecimalType&>(given).scale());
    case Type::LIST:
    case Type::FIXED_SIZE_LIST: return dataflow::Type::array_of(type_of(*given.field(0)->type()));
    case Type::MAP: return {.id = TypeId::Map, .parts = type_of(*given.field(0)->type()).parts};
    case Type::STRUCT:
      type.id = TypeId::Struct;
      for (const auto& field : given.fields()) {
        type.names.push_back(field->name());
        type.parts.push_back(type_of(*field->type()));
      }
      return type;
    default: return string_type;
  }
}

std::shared_ptr<connectors::duckdb::Instance> new_instance(const Path& folder,
                                                           const std::string& memory_limit) {
  std::vector<std::pair<std::string, std::string>> settings = {
      {"temp_directory", (folder / "spill").string()}};
  if (!memory_limit.empty()) {
    // Each thread needs about 100 MB that it cannot spill.
    const double megabytes = std::stod(memory_limit) * (iends_with(memory_limit, "MB")   ? 1
                                                        : iends_with(memory_limit, "GB") ? 1e3
                                                                                         : 1e6);
    const double threads =
        std::clamp<double>(megabytes / 100, 1, std::max(1U, std::thread::hardware_concurrency()));
    settings.emplace_back("memory_limit", memory_limit);
    settings.emplace_back("threads", cat(static_cast<int>(threads)));
  }
  return std::make_shared<connectors::duckdb::Instance>(settings);
}

std::string hint_for(const std::string& cause) {
  if (cause.contains("Out of Memory")) return "raise dataFlows.memoryLimit in weir.yaml";
  if (cause.contains("Overflow in"))
    return "widen a value first, with toLong or toDecimal; weir peek FLOW --step NAME shows which "
           "step fails";
  return "";
}

[[noreturn]] void fail(const std::string& cause) {
  throw Error("DataFlowFailed", cause, hint_for(cause)).quoting(cause.substr(cause.find(':') + 1));
}

class DuckDb final : public LocalEngine {
public:
  DuckDb(Path folder, const std::string& memory_limit, std::stop_token stop)
      : folder_(std::move(folder)),
        connection_(new_instance(folder_, memory_limit), std::move(stop)) {
    execute(
        "SET max_expression_depth = 5000; SET parquet_metadata_cache = true; "
        "SET enable_geoparquet_conversion = false");
  }

  [[nodiscard]] const Dialect& dialect() const override { return duckdb_dialect(); }

  void query(const std::string& sql,
             const std::function<void(const arrow::RecordBatch&)>& take) override {
    run(sql, [&](arrow::RecordBatchReader& reader) {
      while (const auto batch = connection_.next(reader)) take(*batch);
    });
  }

  std::vector<Field> describe(const std::string& sql) override {
    std::vector<Field> fields;
    run(cat("SELECT * FROM (", sql, ") LIMIT 0"), [&](const arrow::RecordBatchReader& reader) {
      for (const auto schema = reader.schema(); const auto& field : schema->fields())
        fields.push_back({field->name(), type_of(*field->type())});
    });
    return fields;
  }

  void check(const std::string& sql) override { execute("DESCRIBE " + sql); }

  std::string keep(const std::string& sql) override {
    std::string name = cat("kept", ++made_);
    execute(cat("CREATE TEMP TABLE ", name, " AS ", sql));
    return name;
  }

  // Kept first, so that a fault comes before any row does.
  std::vector<Array> rows(const std::string& sql) override {
    std::vector<Array> all;
    query("SELECT * FROM " + keep(sql), [&](const arrow::RecordBatch& batch) {
      for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
        Array& values = all.emplace_back();
        for (const auto& column : batch.columns())
          values.push_back(connectors::arrow_json(*column, row));
      }
    });
    return all;
  }

  Value evaluate(const Expr& constant) override {
    return rows("SELECT " + to_sql(dialect(), constant))[0][0];
  }

  [[nodiscard]] std::string scan(const std::vector<std::string>& files,
                                 bool have_one_schema) const override {
    std::vector<std::string> paths;
    for (const std::string& file : files) paths.push_back(enclose(file, '\'', '\''));
    return cat("read_parquet([", join(paths, ", "),
               "], union_by_name = ", have_one_schema ? "false" : "true",
               ", hive_partitioning = false) AS stored");
  }

  void write_parquet(const Files& files, const TakeFile& take) override {
    for (std::size_t i = 0; i == 0 || i < files.parts.size(); ++i) {
      const std::string sql = cat("SELECT ", files.columns, " FROM ", files.rows,
                                  files.parts.empty() ? "" : within(files.parts[i]));
      for (const Path& file : save_with_ids(sql, files.codec, files.may_split, files.field_ids)) {
        take(i, {static_cast<std::int64_t>(std::filesystem::file_size(file)), [&] { return file; },
                 [&](connectors::Output& output) { connectors::copy_file_to(output, file); }});
        std::filesystem::remove(file);
      }
    }
  }

  std::vector<Path> save(const std::string& sql, std::string_view codec, bool may_split) override {
    return save_with_ids(sql, codec, may_split, "");
  }

private:
  std::vector<Path> save_with_ids(const std::string& sql, std::string_view codec, bool may_split,
                                  const std::string& field_ids) {
    const Path target = folder_ / cat("written", ++made_);
    execute(cat("COPY (", sql, ") TO ", enclose(target.string(), '\'', '\''),
                " (FORMAT parquet, WRITE_BLOOM_FILTER false, COMPRESSION ",
                codec == "none" ? "uncompressed" : codec, field_ids.empty() ? "" : ", FIELD_IDS ",
                field_ids, may_split ? ", FILE_SIZE_BYTES '128MB')" : ")"));
    if (!may_split) return {target};
    std::vector<Path> files{std::filesystem::directory_iterator(target), {}};
    std::ranges::sort(files);
    return files;
  }

  void execute(const std::string& sql) {
    query(sql, [](const arrow::RecordBatch&) {});
  }

  void run(const std::string& sql, const std::function<void(arrow::RecordBatchReader&)>& read) {
    for (const std::string& definition : duckdb_macros(sql)) {
      if (defined_.insert(definition).second) execute(definition);
    }
    for (const auto& function : native_functions()) {
      if (sql.contains(cat(function.name, "(")) && defined_.insert(function.name).second)
        connection_.define(function);
    }
    try {
      connection_.run(sql, read);
    } catch (const connectors::duckdb::Fault& fault) {
      fail(fault.message);
    }
  }

  Path folder_;
  connectors::duckdb::Connection connection_;
  std::set<std::string> defined_;
  int made_ = 0;
};

}  // namespace

std::unique_ptr<LocalEngine> open_duckdb(const Path& folder, const std::string& memory_limit,
                                         std::stop_token stop) {
  return std::make_unique<DuckDb>(folder, memory_limit, std::move(stop));
}

}  // namespace weir::dataflow
