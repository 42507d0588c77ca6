#include "spark/application.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "core/unicode.hpp"
#include "spark/installation.hpp"

namespace weir::spark {

File make_pipe(const Path& path) {
  if (::mkfifo(path.c_str(), 0600) != 0) throw_file_error("create", path);
  return {path, O_RDWR | O_NONBLOCK};
}

std::string last_words(const Path& log) {
  File file(log, O_RDONLY);
  std::string text(16 << 10, '\0');
  ::lseek(file.descriptor(), -std::ssize(text), SEEK_END);
  text.resize(file.read(text.data(), text.size()));

  std::string last;
  for (const std::string& line : split(repair_utf8(text), "\n")) {
    const bool is_noise = trim(line).empty() || is_space(line[0]) || line.contains(" INFO ") ||
                          line.contains(" WARN ");
    if (!is_noise) last = line;
  }
  return last;
}

std::string describe_status(int status) {
  return status > 128 ? cat("was ended by signal ", status - 128)
                      : cat("ended with status ", status);
}

Application::Application(const Launch& launch, const Path& scratch)
    : master(launch.master), folder_(scratch), invitations_(make_pipe(folder() / "invitations")) {
  write_carried_files(folder());
  const Path properties = folder() / "spark.properties";
  File(properties, O_WRONLY | O_CREAT).write(launch.properties);

  std::vector<std::string> command = launch.submit;
  command.append_range(std::vector<std::string>{"--properties-file", properties,
                                                "--load-spark-defaults",
                                                folder() / "spark/script/host.py", folder()});
  const File log(folder() / "log", O_WRONLY | O_CREAT | O_APPEND);
  try {
    process_ = std::make_unique<Process>(command, folder(), File("/dev/null", O_RDONLY), log, log);
  } catch (Error& error) {
    error.hint = "run weir setup spark, or set dataFlows.submit to the path of a spark-submit";
    throw;
  }
}

// The driver tells a master, which then ends the executors. Killed, it would leave that to a
// timeout.
Application::~Application() {
  invitations_ = File();
  for (int waits = 0; waits < 500 && !process_->status(); ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  process_->kill();
}

void Application::invite(const std::string& name) { invitations_.write(name + "\n"); }

std::optional<Error> Application::ending() const {
  const auto status = process_->status();
  if (!status) return std::nullopt;

  const std::string cause = last_words(folder() / "log");
  return Error("SparkDriverLost",
               cat("Spark's driver ", describe_status(*status),
                   cause.empty() ? "." : ". Its last words: ", abbreviate(cause, 500)));
}

}  // namespace weir::spark
