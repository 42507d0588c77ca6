#include "dataflow/spark/cluster.hpp"

#include <fcntl.h>
#include <algorithm>

#include "connectors/stores/folder_store.hpp"
#include "core/encoding.hpp"

namespace weir::dataflow {
namespace {

using connectors::Entry;
using connectors::Store;

// Spark names them part-N-…, in the order of their rows.
std::vector<Entry> parts_in(Store& store, const std::string& folder) {
  std::vector<Entry> files = store.list(folder);
  std::erase_if(files, [](const Entry& file) { return !file.name().starts_with("part-"); });
  std::ranges::sort(files, {}, [](const Entry& file) { return std::stoll(file.name().substr(5)); });
  return files;
}

// A hidden folder of a store, which goes with its owner.
class Drafts {
public:
  Drafts(Store& store, const std::string& parent)
      : folder(connectors::join_path({parent, cat(connectors::draft_prefix, new_guid())})),
        store_(store) {}
  Drafts(const Drafts&) = delete;
  Drafts& operator=(const Drafts&) = delete;
  ~Drafts() {
    try {
      if (store_.find(folder)) remove(folder);
    } catch (const std::exception&) {
      return;  // No reader sees it.
    }
  }

  const std::string folder;

private:
  void remove(const std::string& path) {
    for (const Entry& entry : store_.list(path))
      entry.is_folder ? remove(entry.path) : store_.remove(entry.path);
    store_.remove(path);
  }

  Store& store_;
};

// Each file's rows meet in one task, which writes them to a folder named for their first rowid.
std::string in_parts(const Files& files, const Layout& layout) {
  std::vector<std::string> keys = {files.keys.empty() ? "true" : files.keys};
  if (files.may_split) keys.emplace_back("shiftright(rowid, 40)");
  return cat("SELECT ",
             layout.header.empty()
                 ? files.columns
                 : cat("concat(CASE rowid WHEN weir_part THEN ",
                       spark_dialect().quote(layout.header), " ELSE '' END, ", files.columns, ")"),
             ", weir_part FROM (SELECT *, rowid AS weir_row, min(rowid) OVER (PARTITION BY ",
             join(keys, ", "), ") AS weir_part FROM ", files.rows, ") SORT BY weir_part, weir_row");
}

}  // namespace

std::unique_ptr<Cluster> open_cluster(copy::Transfer& transfer, LocalEngine& local, Path shared,
                                      std::string name) {
  return std::make_unique<SparkCluster>(transfer, local, std::move(shared), std::move(name));
}

void save_footer(Store& store, const Entry& file, const Path& copy) {
  constexpr std::int64_t ending = 8;  // The footer's length, and a mark.
  std::uint32_t length = 0;
  if (file.size >= ending)
    store.tail(file, ending).copy(reinterpret_cast<char*>(&length), sizeof length);
  File(copy, O_WRONLY | O_CREAT)
      .write("PAR1" + store.tail(file, std::min(file.size, length + ending)));
}

SparkCluster::SparkCluster(copy::Transfer& transfer, LocalEngine& local, Path shared,
                           std::string name)
    : transfer_(transfer), local_(local), shared_(std::move(shared)), name_(std::move(name)) {}

SparkCluster::~SparkCluster() = default;

Value SparkCluster::ask(std::string_view method, Object arguments) {
  if (!driver_)
    driver_ = std::make_unique<spark::Client>(transfer_.connections, spark::Work::Flow, name_,
                                              transfer_.stop);
  return driver_->ask(method, std::move(arguments));
}

void SparkCluster::describe(Object& output) const {
  output.set("engine", "spark");
  if (driver_) output.set("applicationId", driver_->application_id());
  if (!staged.empty()) output.set("staged", Array(staged.begin(), staged.end()));
}

std::string SparkCluster::read_parquet(const std::vector<std::string>& urls,
                                       const std::vector<Field>& fields) {
  std::vector<std::string> columns;
  for (const auto& [name, type] : fields)
    columns.push_back(cat(dialect().identifier(name), " ", dialect().type(in_files(type))));
  return read(urls, join(columns, ", "), "");
}

std::string SparkCluster::read_lines(const std::vector<std::string>& urls,
                                     const std::string& line_end) {
  return read(urls, "value STRING", line_end);
}

std::string SparkCluster::read(const std::vector<std::string>& urls, const std::string& schema,
                               const std::string& line_end) {
  std::string view = new_name();
  ask("read", {{"view", view},
               {"files", Array(urls.begin(), urls.end())},
               {"schema", schema},
               {"line_end", line_end}});
  return view;
}

Value SparkCluster::keep_as(const std::string& view, const std::string& sql) {
  return ask("keep",
             {{"view", view}, {"sql", sql}, {"folder", "file://" + (shared_ / view).string()}});
}

std::string SparkCluster::keep(const std::string& sql) {
  std::string view = new_name();
  keep_as(view, sql);
  return view;
}

std::string SparkCluster::fetch(const std::string& sql) {
  const std::string name = new_name();
  const Value names = keep_as(name, sql);
  std::vector<std::string> columns;
  for (const Value& column : names.array())
    columns.push_back(
        cat("c", columns.size(), " AS ", local_.dialect().identifier(column.string())));
  std::vector<std::string> files;
  for (const Entry& file : parts_in(*connectors::open_folder_store(shared_), name))
    files.push_back((shared_ / file.path).string());
  std::string table =
      local_.keep(cat("SELECT ", join(columns, ", "), " FROM ", local_.scan(files, true)));
  std::filesystem::remove_all(shared_ / name);
  return table;
}

std::vector<Array> SparkCluster::rows(const std::string& sql) {
  const Value plain = ask("collect", {{"sql", sql}});
  if (plain.is_null()) return local_.rows("SELECT * FROM " + fetch(sql));
  std::vector<Array> all;
  for (const Value& row : plain.array()) all.push_back(row.array());
  return all;
}

void SparkCluster::write(const Files& files, const Layout& layout, const TakeFile& take) {
  const auto staging = connectors::open_folder_store(shared_);
  const bool is_local = files.store.local_file(files.folder).has_value();
  Store& store = is_local ? *staging : files.store;
  const Drafts drafts(store, is_local ? "" : files.folder);
  ask("write", {{"sql", files.parts.empty() ? cat("SELECT ", files.columns, " FROM ", files.rows)
                                            : in_parts(files, layout)},
                {"folder", store.url(drafts.folder)},
                {"codec", files.codec},
                {"line_end", layout.line_end},
                {"has_parts", !files.parts.empty()},
                {"times", layout.has_int96 ? "INT96" : "TIMESTAMP_MICROS"}});

  std::map<std::int64_t, std::string> folders;
  if (files.parts.empty()) folders[0] = drafts.folder;
  for (const Entry& entry :
       store.find(drafts.folder) ? store.list(drafts.folder) : std::vector<Entry>()) {
    if (entry.name().starts_with("weir_part="))
      folders[std::stoll(entry.name().substr(10))] = entry.path;
  }
  for (const auto& [first, folder] : folders) {
    const auto part =
        std::ranges::lower_bound(files.parts, first, {}, &Part::last) - files.parts.begin();
    for (const Entry& file : parts_in(store, folder)) {
      const auto footer = [&] {
        Path copy = shared_ / new_name();
        save_footer(store, file, copy);
        return copy;
      };
      const std::string from = is_local ? store.describe(file.path) : file.path;
      take(static_cast<std::size_t>(part),
           {file.size, footer, [&](connectors::Output& output) { output.adopt(from, file.size); }});
    }
  }
}

}  // namespace weir::dataflow
