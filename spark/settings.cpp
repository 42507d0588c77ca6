#include "spark/settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "core/json.hpp"
#include "spark/installation.hpp"

namespace weir::spark {
namespace {

// Of two with one key, the later holds.
using Pairs = std::vector<std::pair<std::string, std::string>>;

Properties settings_of(const pipelines::Config& config) {
  return Properties(config.spark, "dataFlows");
}

// As Java reads a properties file.
std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (std::string_view("\\=:#! ").contains(c)) out += '\\';
    out += c == '\n' ? "\\n" : c == '\r' ? "\\r" : cat(c);
  }
  return out;
}

bool is_secret(const std::string& key, const std::string& value) {
  const std::string name = lower(key);
  return std::ranges::any_of(split("secret password token credential .key .sas.", " "),
                             [&](const std::string& word) { return name.contains(word); }) &&
         !parse_boolean(value) && !value.starts_with("org.apache.");
}

// Hadoop would pass over the process's own. Asking the system for it would change it.
std::string umask_text() {
  const std::string status = read_text_file("/proc/self/status");
  const std::size_t at = status.find("Umask:\t");
  return at == status.npos ? "022" : status.substr(at + 8, 3);
}

Pairs users_properties(const pipelines::Config& config) {
  Pairs all;
  for (const auto& [key, given] : settings_of(config)["conf"].object()) {
    all.emplace_back(
        key, given.is_string() ? pipelines::expand_environment(given.string()) : to_json(given));
  }
  return all;
}

// Spark's defaults suit a cluster, and open ports to the network.
Pairs for_one_machine() {
  const std::int64_t megabytes = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGE_SIZE) >> 20;
  const std::string cores = cat(std::max(1U, std::thread::hardware_concurrency()));
  return {{"spark.driver.host", "127.0.0.1"},
          {"spark.driver.bindAddress", "127.0.0.1"},
          {"spark.ui.enabled", "false"},
          {"spark.driver.memory", cat(std::max<std::int64_t>(megabytes / 3, 1024), "m")},
          {"spark.sql.shuffle.partitions", cores},
          {"spark.databricks.delta.snapshotPartitions", cores}};
}

// These come after the user's, since without them an address would reach the real account.
void add_lake(const datasets::Connections& connections, const std::vector<std::string>& jars,
              Pairs& all) {
  for (const char* scheme : {"abfs", "abfss", "wasb", "wasbs", "adl", "dbfs", "synfs", "s3", "s3a",
                             "gs", "http", "https", "ftp"}) {
    all.emplace_back(cat("spark.hadoop.fs.", scheme, ".impl"), "weir.LakeFileSystem");
    // That store commits by a rename which must fail if the name is taken.
    all.emplace_back(cat("spark.delta.logStore.", scheme, ".impl"),
                     "io.delta.storage.AzureLogStore");
  }
  all.emplace_back("spark.hadoop.weir.folder", notebook_folder(connections).string());
  all.emplace_back("spark.hadoop.fs.defaultFS", "dbfs:///");
  all.emplace_back("spark.sql.warehouse.dir", "dbfs:/user/hive/warehouse");
  all.emplace_back("spark.sql.sources.disabledJdbcConnProviderList",
                   "basic,db2,mariadb,mssql,oracle,postgres");
  // Another notebook or a Copy may change a table's files at any time.
  all.emplace_back("spark.sql.filesourceTableRelationCacheSize", "0");

  const auto put_first = [&](const std::string& key, const char* separator) {
    std::vector<std::string> list = jars;
    for (const auto& [name, value] : all) {
      if (name == key) list.push_back(value);
    }
    all.emplace_back(key, join(list, separator));
  };
  put_first("spark.driver.extraClassPath", ":");
  put_first("spark.executor.extraClassPath", ":");
}

bool reaches_remote_store(const pipelines::Config& config) {
  return std::ranges::any_of(config.linked_services, [](const auto& entry) {
    return is_one_of(entry.second.kind, "azure live s3");
  });
}

// A Spark that the user has installed for a cluster is of that cluster's version.
bool takes_users_spark(const pipelines::Config& config) {
  const Properties settings = settings_of(config);
  if (settings.has("submit")) return true;
  return settings.has("master") && (find_program("spark-submit") || !Installation().is_complete());
}

}  // namespace

void check_settings(const pipelines::Config& config, Work work) {
  const Properties settings = settings_of(config);
  const auto reject = [&](std::string message, std::string hint) {
    throw Error("InvalidConfiguration", std::move(message), std::move(hint), {config.file})
        .needing(Need::Setting);
  };
  if (work == Work::Flow && settings.has("submit") && !settings.has("master"))
    reject("There is a spark-submit to use, but no master.",
           "add master: spark://HOST:7077 under dataFlows");
  for (const char* key : {"master", "submit", "staging"}) {
    if (settings.has(key) && !settings[key].is_string())
      reject(cat("'", key, "' must be text."), "mend it under dataFlows");
  }
  if (settings.has("conf") && !settings["conf"].is_object())
    reject("'conf' must be a map of Spark's properties.", "mend it under dataFlows");
  for (const auto& [key, value] : settings["conf"].object()) {
    if (!key.starts_with("spark.") || value.is_null() || value.is_array() || value.is_object())
      reject(cat("'", key, "' is not a property of Spark's with a plain value."),
             "each in dataFlows.conf starts with spark., and one of Hadoop's with spark.hadoop.");
    if (key == "spark.submit.deployMode" && value != Value("client"))
      throw unsupported("Spark's cluster deploy mode", "the driver runs beside weir");
  }
}

std::optional<Path> staging_folder(const pipelines::Config& config) {
  const std::string staging = settings_of(config).text("staging");
  if (staging.empty()) return std::nullopt;
  return config.folder / pipelines::expand_environment(staging);
}

Path notebook_folder(const datasets::Connections& connections) {
  return connections.state() / "notebooks";
}

void mask_settings(const datasets::Connections& connections) {
  for (const auto& [key, value] : users_properties(connections.config())) {
    const bool is_text = connections.config().spark.find("conf")->object().find(key)->is_string();
    if (is_text && is_secret(key, value)) connections.mask(value);
  }
}

bool shares_with_notebooks(const datasets::Connections& connections, Work work) {
  // A flow's executors reach a real account by the very addresses that a notebook must not.
  const pipelines::Config& config = connections.config();
  return work == Work::Notebook || (!takes_users_spark(config) && !reaches_remote_store(config));
}

Launch plan_launch(const datasets::Connections& connections, Work work,
                   const std::stop_token& stop) {
  const pipelines::Config& config = connections.config();
  const Properties settings = settings_of(config);
  Launch launch{shares_with_notebooks(connections, work),
                pipelines::expand_environment(settings.text("master", "local[*]"))};
  Pairs all = {{"spark.app.name", "weir"},
               {"spark.ui.showConsoleProgress", "false"},
               {"spark.scheduler.mode", "FAIR"},
               {"spark.hadoop.fs.permissions.umask-mode", umask_text()}};
  if (launch.master.starts_with("local")) all.append_range(for_one_machine());

  const Installation own;
  if (work == Work::Flow && takes_users_spark(config)) {
    const std::string path = pipelines::expand_environment(settings.text("submit", "spark-submit"));
    launch.submit = {path.contains('/') ? absolute(config.folder / path).string() : path};
  } else {
    own.require(work == Work::Flow ? "This activity" : "A notebook");
    launch.submit = {"env"};
    launch.submit.append_range(own.environment());
    launch.submit.push_back(own.submit());
    all.emplace_back("spark.pyspark.driver.python", own.python());
  }

  all.append_range(users_properties(config));
  if (launch.serves_notebooks) add_lake(connections, own.jars(stop), all);
  all.emplace_back("spark.submit.deployMode", "client");
  all.emplace_back("spark.master", launch.master);
  for (const auto& [key, value] : all)
    launch.properties += cat(escaped(key), "=", escaped(value), "\n");
  return launch;
}

}  // namespace weir::spark
