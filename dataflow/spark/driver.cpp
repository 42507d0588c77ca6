#include "dataflow/spark/driver.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <thread>

#include "core/json.hpp"
#include "core/unicode.hpp"
#include "dataflow/spark/spark.hpp"

namespace weir::dataflow {
namespace {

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

// Of two lines with one key, the later holds.
std::string properties_for(const datasets::Connections& connections, const std::string& name,
                           const std::string& master) {
  std::string text =
      cat("spark.app.name=", escaped(name),
          "\nspark.ui.showConsoleProgress=false"
          "\nspark.hadoop.fs.permissions.umask-mode=",
          umask_text(), "\nspark.sql.adaptive.coalescePartitions.minPartitionSize=16m\n");
  const Properties conf = settings_of(connections.config()).child("conf");
  for (const auto& [key, given] : conf.value().object()) {
    const std::string value =
        given.is_string() ? pipelines::expand_environment(given.string()) : to_json(given);
    if (given.is_string() && is_secret(key, value)) connections.mask(value);
    text += cat(escaped(key), "=", escaped(value), "\n");
  }
  return cat(text, "spark.submit.deployMode=client\nspark.master=", escaped(master), "\n");
}

// Open for both ends, so that opening does not wait for the other process.
File make_pipe(const Path& path) {
  if (::mkfifo(path.c_str(), 0600) != 0) throw_file_error("create", path);
  return {path, O_RDWR | O_NONBLOCK};
}

}  // namespace

void check_spark_settings(const pipelines::Config& config) {
  const Properties settings = settings_of(config);
  const auto reject = [&](std::string message, std::string hint) {
    throw Error("InvalidConfiguration", std::move(message), std::move(hint), {config.file})
        .needing(Need::Setting);
  };
  if (!settings.has("master"))
    reject("Spark is chosen, but there is no master.",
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

std::optional<Path> spark_staging(const pipelines::Config& config) {
  const std::string staging = settings_of(config).text("staging");
  if (staging.empty()) return std::nullopt;
  return config.folder / pipelines::expand_environment(staging);
}

Driver::Driver(const datasets::Connections& connections, Path folder, const std::string& name,
               std::stop_token stop)
    : folder_(std::move(folder)),
      stop_(std::move(stop)),
      requests_(make_pipe(folder_ / "requests")),
      answers_(make_pipe(folder_ / "answers")) {
  const pipelines::Config& config = connections.config();
  const Properties settings = settings_of(config);
  const std::string master = pipelines::expand_environment(settings.text("master"));
  std::string submit = pipelines::expand_environment(settings.text("submit", "spark-submit"));
  if (submit.contains('/')) submit = std::filesystem::absolute(config.folder / submit).string();

  for (const char* name : {"driver.py", "weir_functions.py"}) {
    File(folder_ / name, O_WRONLY | O_CREAT)
        .write(spark_files().at(cat("dataflow/spark/script/", name)));
  }
  File(folder_ / "spark.properties", O_WRONLY | O_CREAT)
      .write(properties_for(connections, name, master));
  const File log(folder_ / "log", O_WRONLY | O_CREAT | O_APPEND);
  try {
    process_ = std::make_unique<Process>(
        std::vector<std::string>{submit, "--properties-file",
                                 (folder_ / "spark.properties").string(), "--load-spark-defaults",
                                 (folder_ / "driver.py").string(), folder_.string()},
        folder_, File("/dev/null", O_RDONLY), log, log);
  } catch (Error& error) {
    error.hint = "install Spark 4, and set dataFlows.submit to the path of its spark-submit";
    throw;
  }
  application = ask("start", {{"master", master}}).string();
}

// The driver tells the master, which then ends the executors. Killed, it would leave that to a
// timeout.
Driver::~Driver() {
  requests_ = File();
  for (int waits = 0; waits < 500 && !process_->status(); ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  process_->kill();
}

Error Driver::lost(int status) const {
  File log(folder_ / "log", O_RDONLY);
  std::string text(16 << 10, '\0');
  ::lseek(log.descriptor(), -std::ssize(text), SEEK_END);
  text.resize(log.read(text.data(), text.size()));
  std::string cause;
  for (const std::string& line : split(repair_utf8(text), "\n")) {
    const bool is_noise = trim(line).empty() || is_space(line[0]) || line.contains(" INFO ") ||
                          line.contains(" WARN ");
    if (!is_noise) cause = line;
  }
  return {"SparkDriverLost",
          cat("Spark's driver ",
              status > 128 ? cat("was ended by signal ", status - 128)
                           : cat("ended with status ", status),
              cause.empty() ? "." : ". Its last words: ", abbreviate(cause, 500))};
}

bool Driver::await(const File& pipe, short events) {
  pollfd watched{pipe.descriptor(), events, 0};
  const bool is_ready = ::poll(&watched, 1, 50) > 0;
  if (stop_.stop_requested()) throw interrupted();
  if (const auto status = is_ready ? std::nullopt : process_->status()) throw lost(*status);
  return is_ready;
}

Value Driver::ask(std::string_view method, Object arguments) {
  arguments.add("do", method);
  const std::string request = to_json(std::move(arguments)) + "\n";
  for (std::string_view rest = request; !rest.empty();) {
    if (await(requests_, POLLOUT))
      rest.remove_prefix(static_cast<std::size_t>(
          std::max<ssize_t>(0, ::write(requests_.descriptor(), rest.data(), rest.size()))));
  }
  std::string line;
  for (std::array<char, 4096> buffer{}; !line.ends_with('\n');) {
    if (await(answers_, POLLIN))
      line.append(buffer.data(),
                  static_cast<std::size_t>(std::max<ssize_t>(
                      0, ::read(answers_.descriptor(), buffer.data(), buffer.size()))));
  }
  const Value answer = parse_json(line);
  if (answer["error"].is_null()) return answer["value"];

  // The script outlives Java by a moment, and then knows only that a call failed.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  if (const auto status = process_->status()) throw lost(*status);
  const std::string& cause = answer["error"].string();
  if (cause.contains("[UNSUPPORTED_")) throw unsupported(cat("this on Spark (", cause, ")"));
  throw Error(
      "SparkFailed", cause,
      cause.contains("org.apache.hadoop.fs.azurebfs")
          ? "Spark needs hadoop-azure to reach a storage account"
      : cause.contains("file:/") && (cause.contains("not found") || cause.contains("not exist"))
          ? "every worker must see dataFlows.staging, and each bound folder, at the path that weir "
            "does"
          : "")
      .quoting_unknown();
}

}  // namespace weir::dataflow
