#include "dataflow/run/stored.hpp"

#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <map>
#include <set>

#include "connectors/formats/batch_format.hpp"
#include "connectors/formats/parquet.hpp"
#include "dataflow/plan/changes.hpp"
#include "dataflow/plan/conversions.hpp"
#include "dataflow/spark/spark.hpp"

namespace weir::dataflow {
namespace {

bool counts_nanoseconds(const parquet::ColumnDescriptor& column) {
  constexpr auto nanoseconds = parquet::LogicalType::TimeUnit::NANOS;
  const parquet::LogicalType* type = column.logical_type().get();
  const auto* moment = dynamic_cast<const parquet::TimestampLogicalType*>(type);
  const auto* time_of_day = dynamic_cast<const parquet::TimeLogicalType*>(type);
  return column.physical_type() == parquet::Type::INT96 ||
         (moment && moment->time_unit() == nanoseconds) ||
         (time_of_day && time_of_day->time_unit() == nanoseconds);
}

std::int64_t nanoseconds_of(std::int64_t count) { return count; }
std::int64_t nanoseconds_of(const parquet::Int96& time) {
  // The engine would wrap some of these around.
  const std::int64_t day = time.value[2] - connectors::julian_day_of_year_1;
  if (day < -2 || day > (max_ticks / ticks_per_day) + 1)
    throw Error("ParquetInvalidFile", "A Parquet file has a date outside the years 1 to 9999.");
  return static_cast<std::int64_t>((std::uint64_t{time.value[1]} << 32U) | time.value[0]);
}

template <class Physical>
bool has_odd_nanoseconds(parquet::ColumnReader& untyped) {
  constexpr std::int64_t step = 8192;
  std::vector<std::int16_t> defined(step);
  std::vector<std::int16_t> repeated(step);
  std::vector<typename Physical::c_type> values(step);
  for (auto& reader = static_cast<parquet::TypedColumnReader<Physical>&>(untyped);
       reader.HasNext();) {
    std::int64_t count = 0;
    reader.ReadBatch(step, defined.data(), repeated.data(), values.data(), &count);
    if (std::any_of(values.begin(), values.begin() + count,
                    [](const auto& value) { return nanoseconds_of(value) % 1000 != 0; }))
      return true;
  }
  return false;
}

std::shared_ptr<parquet::FileMetaData> footer_of(const std::string& file) {
  try {
    return parquet::ParquetFileReader::OpenFile(file)->metadata();
  } catch (const parquet::ParquetException& fault) {
    throw Error("ParquetInvalidFile",
                cat("'", file, "' is not a valid Parquet file: ", fault.what()));
  }
}

bool has_map_without_values(const parquet::schema::Node& node) {
  const auto* group = dynamic_cast<const parquet::schema::GroupNode*>(&node);
  if (!group) return false;
  const bool is_entries = node.parent() && node.parent()->logical_type()->is_map();
  for (int i = 0; i < group->field_count(); ++i) {
    if (has_map_without_values(*group->field(i))) return true;
  }
  return is_entries && group->field_count() == 1;
}

// Whether it has a type, a codec or an encoding that Arrow reads and DuckDB does not.
bool needs_rewriting(const parquet::FileMetaData& footer) {
  for (int i = 0; i < footer.num_columns(); ++i) {
    const parquet::ColumnDescriptor& column = *footer.schema()->Column(i);
    if (column.logical_type()->is_geometry() || column.logical_type()->is_geography()) return true;
    const bool is_real = column.physical_type() == parquet::Type::FLOAT ||
                         column.physical_type() == parquet::Type::DOUBLE;
    for (int group = 0; group < footer.num_row_groups(); ++group) {
      const auto chunk = footer.RowGroup(group)->ColumnChunk(i);
      if (chunk->compression() == arrow::Compression::LZ4_HADOOP) return true;
      if (!is_real &&
          std::ranges::contains(chunk->encodings(), parquet::Encoding::BYTE_STREAM_SPLIT))
        return true;
    }
  }
  return has_map_without_values(*footer.schema()->group_node());
}

// What the footers of some files say.
class Survey {
public:
  void add(const parquet::FileMetaData& footer) {
    rows += footer.num_rows();
    for (int i = 0; i < footer.num_columns(); ++i) add(*footer.schema()->Column(i));
    const parquet::schema::GroupNode& root = *footer.schema()->group_node();
    for (int i = 0; i < root.field_count(); ++i) {
      if (root.field(i)->field_id() >= 0)
        ids.emplace(root.field(i)->field_id(), root.field(i)->name());
    }
  }

  std::int64_t rows = 0;
  std::set<std::string> in_nanoseconds;
  std::set<std::string> of_mixed_types;
  bool has_int96 = false;
  bool suits_spark = true;
  std::set<std::string> names;
  std::set<std::pair<std::int64_t, std::string>> ids;

private:
  void add(const parquet::ColumnDescriptor& column) {
    const parquet::LogicalType& type = *column.logical_type();
    const std::vector<std::string> path = column.path()->ToDotVector();
    if (type.is_decimal() && column.type_precision() > 38)
      refuse(cat("a decimal of more than 38 digits, as '", path[0], "' is, in a data flow"));
    const auto* time = dynamic_cast<const parquet::TimestampLogicalType*>(&type);
    if (counts_nanoseconds(column)) in_nanoseconds.insert(path[0]);
    has_int96 = has_int96 || column.physical_type() == parquet::Type::INT96;

    names.insert(path[0]);
    const bool is_time = time || column.physical_type() == parquet::Type::INT96;
    const std::string form = is_time ? "time"
                             : type.is_decimal()
                                 ? type.ToString()
                                 : cat(parquet::TypeToString(column.physical_type()),
                                       is_plain_int(type) ? "None" : type.ToString());
    if (forms_.try_emplace(join(path, "."), form).first->second != form)
      of_mixed_types.insert(path[0]);
    suits_spark = suits_spark && !(time && counts_nanoseconds(column)) && of_mixed_types.empty() &&
                  (is_time || type.is_none() || type.is_string() || type.is_int() ||
                   type.is_decimal() || type.is_date());
  }

  static bool is_plain_int(const parquet::LogicalType& type) {
    const auto* whole = dynamic_cast<const parquet::IntLogicalType*>(&type);
    return whole && whole->is_signed() && whole->bit_width() >= 32;
  }

  NameMap<std::string> forms_;
};

// Opens the files, or only their footers, and has faults name them.
class Opener {
public:
  Opener(Session& session, connectors::Store& store, const std::vector<connectors::Entry>& files)
      : session_(session), store_(store), files_(files), local_(*session.local) {}

  Stored open(bool may_stage) {
    try {
      return open_files(may_stage);
    } catch (Error& error) {
      for (std::size_t i = 0; i < names_.size(); ++i)
        error.message = replace_all(error.message, names_[i], files_[i].path);
      throw;
    }
  }

private:
  Stored open_files(bool may_stage) {
    name_files(!session_.cluster);
    Survey survey;
    std::shared_ptr<parquet::FileMetaData> first;
    bool are_alike = true;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const auto footer = footer_of(names_[i]);
      survey.add(*footer);
      if (!first) first = footer;
      are_alike = are_alike && footer->schema()->Equals(*first->schema());
      if (!needs_rewriting(*footer)) continue;
      are_alike = survey.suits_spark = false;
      rewritten_[i] = session_.scratch.new_file().string();
      connectors::rewrite_parquet(session_.readable(store_, files_[i].path), rewritten_[i]);
      names_[i] = rewritten_[i];
    }
    const std::string from = local_.scan(names_, are_alike);
    Stored stored{from, local_.describe("SELECT * FROM " + from)};
    for (const Field& field : stored.fields) {
      if (is_one_of(field.name, "file_index file_row_number"))
        refuse(cat("a Parquet column named ", field.name));
      survey.suits_spark = survey.suits_spark && survey.names.contains(field.name);
    }
    stored.rows = survey.rows;
    stored.names_by_id.insert_range(survey.ids);
    stored.has_int96 = survey.has_int96;
    stored.is_staged = session_.cluster && !survey.suits_spark;
    if (stored.is_staged && !may_stage) return stored;
    if (stored.is_staged) name_files(true);
    stored.in_nanoseconds = survey.in_nanoseconds;
    stored.of_mixed_types = survey.of_mixed_types;
    if (stored.is_staged || !session_.cluster) stored.local_files = names_;
    if (session_.cluster)
      stored.from =
          (stored.is_staged ? restaged(stored.fields) : direct(stored.fields)) + " AS stored";
    return stored;
  }

  void name_files(bool whole) {
    names_.clear();
    for (const connectors::Entry& file : files_) {
      if (const auto own = rewritten_.find(names_.size()); own != rewritten_.end()) {
        names_.push_back(own->second);
        continue;
      }
      names_.push_back(whole ? session_.readable(store_, file.path)
                             : session_.scratch.new_file().string());
      if (!whole) save_footer(store_, file, names_.back());
    }
  }

  std::string direct(const std::vector<Field>& fields) {
    std::vector<std::string> urls;
    for (const connectors::Entry& file : files_) urls.push_back(session_.url_of(store_, file.path));
    return session_.cluster->read_parquet(urls, fields);
  }

  // The local engine writes them again, in the types that it has settled on.
  std::string restaged(const std::vector<Field>& fields) {
    std::vector<Field> numbered = {{"file", long_type}, {"place", long_type}};
    std::string written = "CAST(file_index AS BIGINT) AS file, file_row_number AS place";
    std::string read = "file AS file_index, place AS file_row_number";
    for (const auto& [name, type] : fields) {
      const std::string alias = cat("s", numbered.size());
      written += cat(", CAST(", local_.dialect().identifier(name), " AS ",
                     local_.dialect().type(type), ") AS ", alias);
      read += cat(", ", alias, " AS ", session_.cluster->dialect().identifier(name));
      numbered.push_back({alias, type});
    }
    const Path file = local_.save(cat("SELECT ", written, " FROM ", local_.scan(names_, false)),
                                  "snappy", false)[0];
    return cat("(SELECT ", read, " FROM ",
               session_.cluster->read_parquet({"file://" + file.string()}, numbered), ")");
  }

  Session& session_;
  connectors::Store& store_;
  const std::vector<connectors::Entry>& files_;
  LocalEngine& local_;
  std::vector<std::string> names_;
  std::map<std::size_t, std::string> rewritten_;  // By their places among the files.
};

}  // namespace

std::optional<std::string> changed_by_merging(LocalEngine& engine, const std::string& file,
                                              const Field& merged) {
  const std::string from = " FROM " + engine.scan({file}, true);
  for (const auto& [name, type] : engine.describe("SELECT *" + from)) {
    const bool are_alike =
        (type.is_number() && merged.type.is_number()) || type.id == merged.type.id;
    if (!iequals(name, merged.name) || !are_alike) continue;

    const Expr value = operation("stored", type, {text_literal(name)});
    const std::string text = to_sql(engine.dialect(), convert(value, string_type));
    for (const auto& change : changes_between(value, convert(value, merged.type))) {
      const std::vector<Array> rows = engine.rows(cat(
          "SELECT ", text, from, " WHERE ", to_sql(engine.dialect(), change.second), " LIMIT 1"));
      if (!rows.empty()) return rows[0][0].string();
    }
  }
  return std::nullopt;
}

bool has_nanoseconds(const std::string& file, const std::string& column) {
  const auto reader = parquet::ParquetFileReader::OpenFile(file);
  const auto footer = reader->metadata();
  for (int i = 0; i < footer->num_columns(); ++i) {
    const parquet::ColumnDescriptor& stored = *footer->schema()->Column(i);
    if (stored.path()->ToDotVector()[0] != column || !counts_nanoseconds(stored)) continue;
    const auto look = stored.physical_type() == parquet::Type::INT96
                          ? has_odd_nanoseconds<parquet::Int96Type>
                          : has_odd_nanoseconds<parquet::Int64Type>;
    for (int group = 0; group < footer->num_row_groups(); ++group) {
      if (look(*reader->RowGroup(group)->Column(i))) return true;
    }
  }
  return false;
}

Stored open_parquet(Session& session, connectors::Store& store,
                    const std::vector<connectors::Entry>& files, bool may_stage) {
  return files.empty() ? Stored() : Opener(session, store, files).open(may_stage);
}

}  // namespace weir::dataflow
