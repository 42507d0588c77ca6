#include "spark/installation.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "core/clock.hpp"
#include "core/encoding.hpp"
#include "core/process.hpp"
#include "core/scratch_folder.hpp"
#include "core/text.hpp"

namespace weir::spark {
namespace {

namespace fs = std::filesystem;

// Delta 4.1.0 needs a class that Spark 4.1.2 has dropped. Notebooks were written for pandas 2.
// Maven fetches the jars by the user's own settings.
constexpr std::string_view conda_packages =
    "python=3.12 openjdk=21 pyspark=4.1.1 pandas=2.3 fsspec openpyxl requests pip maven=3.9";
constexpr std::string_view jar_list = "spark/script/jars.txt";
constexpr Ticks pause = 50 * ticks_per_millisecond;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

Path cache_folder() {
  const std::string chosen = variable("XDG_CACHE_HOME");
  return fs::absolute(chosen.empty() ? variable("HOME") + "/.cache" : chosen) / "weir";
}

std::string short_hash(std::string_view text) { return sha256_hex(text).substr(0, 12); }

Path find_installer() {
  // The archive of weir brings one along.
  Path own = fs::read_symlink("/proc/self/exe").parent_path() / "../lib/weir/micromamba";
  if (fs::exists(own)) return own;

  for (const char* name : {"micromamba", "mamba", "conda"}) {
    if (const auto found = find_program(name)) return *found;
  }
  throw Error("SparkSetupFailed", "Installing Spark needs micromamba, mamba or conda.",
              "put one of them on the PATH; micromamba is a single file");
}

// The program's progress goes to standard error. It holds the lock too, so one that outlives a
// killed weir still keeps the next attempt waiting.
void run_aloud(const std::string& what, std::vector<std::string> command, const File& lock,
               const Installation::Request& request) {
  request.say(what + "…");
  const File screen(::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "standard error");
  const Process program(std::move(command), fs::current_path(), lock, screen, screen);
  while (!program.status()) sleep_thread(pause, request.stop);
  if (program.status() != 0) {
    throw Error("SparkSetupFailed", cat(what, " failed, for the reason above."),
                "run weir setup spark again once that is mended");
  }
}

}  // namespace

std::optional<Path> find_program(std::string_view name) {
  for (const std::string& folder : split(variable("PATH"), ":")) {
    Path program = Path(folder) / name;
    if (!folder.empty() && ::access(program.c_str(), X_OK) == 0) return program;
  }
  return std::nullopt;
}

void write_carried_files(const Path& folder) {
  for (const auto& [name, content] : carried_files()) {
    fs::create_directories((folder / name).parent_path());
    File(folder / name, O_WRONLY | O_CREAT).write(content);
  }
}

Installation::Installation()
    : folder_(cache_folder() /
              ("spark-" + short_hash(cat(conda_packages, carried_files().at(jar_list))))) {}

bool Installation::is_complete() const { return fs::exists(folder_ / "weir" / "complete"); }

void Installation::require(std::string_view user) const {
  if (is_complete()) return;
  throw Error("SparkNotInstalled", cat(user, " needs Spark, which is not installed."),
              "run: weir setup spark")
      .needing(Need::Setting);
}

Path Installation::spark_home() const { return folder_ / "lib/python3.12/site-packages/pyspark"; }

std::vector<std::string> Installation::environment() const {
  return {"JAVA_HOME=" + (folder_ / "lib/jvm").string(), "SPARK_HOME=" + spark_home().string(),
          "PYSPARK_PYTHON=" + python().string(), "PYTHONHOME=", "PYTHONNOUSERSITE=1"};
}

// It is named for its sources, so that a later weir can share the installation.
Path Installation::own_jar() const {
  std::string sources;
  for (const auto& [name, content] : carried_files()) {
    if (name.ends_with(".java")) sources += content;
  }
  return folder_ / "weir" / cat("weir-", short_hash(sources), ".jar");
}

std::vector<std::string> Installation::setup_step(const Path& scripts, const char* step,
                                                  const Path& target) const {
  std::vector<std::string> command = {"env"};
  command.append_range(environment());
  command.append_range(
      std::array<std::string, 4>{python(), scripts / "spark/script/jars.py", step, target});
  return command;
}

std::vector<std::string> Installation::jars(const std::stop_token& stop) const {
  if (!fs::exists(own_jar())) {
    const ScratchFolder scripts(fs::temp_directory_path());
    write_carried_files(scripts.path());
    const Finished built =
        run_program(setup_step(scripts.path(), "compile", own_jar()), folder_, "", stop);
    if (built.status != 0)
      throw Error("SparkSetupFailed", "weir's classes for Spark do not compile: " + built.err);
  }

  // weir's comes first, so that its JDBC driver is asked before Microsoft's.
  std::vector<std::string> all = {own_jar()};
  for (const auto& entry : fs::directory_iterator(folder_ / "weir" / "jars"))
    all.push_back(entry.path());
  return all;
}

void Installation::install(const Request& request) const {
  fs::create_directories(folder_.parent_path());
  File lock(folder_.string() + ".lock", O_RDWR | O_CREAT);
  if (!lock.try_lock()) request.say("Waiting for another weir setup to end…");
  while (!lock.try_lock()) sleep_thread(pause, request.stop);

  // Each step leaves a mark once it is whole, and one with no mark starts again from nothing.
  const Path own = folder_ / "weir";
  if (!fs::exists(own)) {
    const Path installer = find_installer();
    fs::remove_all(folder_);
    std::vector<std::string> command = {"env"};
    if (variable("MAMBA_ROOT_PREFIX").empty())
      command.push_back("MAMBA_ROOT_PREFIX=" + (cache_folder() / "mamba").string());
    command.append_range(std::array<std::string, 8>{installer, "create", "--yes", "--prefix",
                                                    folder_, "--override-channels", "--channel",
                                                    request.channel});
    command.append_range(split(conda_packages, " "));
    run_aloud("Installing Java, Python and Spark", command, lock, request);
    fs::create_directory(own);
  }

  if (!is_complete()) {
    const ScratchFolder scripts(fs::temp_directory_path());
    write_carried_files(scripts.path());
    run_aloud("Fetching Delta Lake and the SQL Server driver",
              setup_step(scripts.path(), "fetch", own / "jars"), lock, request);
    std::ignore = jars(request.stop);
    File(own / "complete", O_WRONLY | O_CREAT).sync();
  }

  if (request.packages.empty()) return;
  std::vector<std::string> command = {python(), "-m", "pip", "install", "--"};
  command.append_range(request.packages);
  run_aloud("Installing " + join(request.packages, ", "), command, lock, request);
}

}  // namespace weir::spark
