#pragma once

#include "core/process.hpp"
#include "core/scratch_folder.hpp"
#include "spark/settings.hpp"

namespace weir::spark {

// spark/script/host.py, run by spark-submit. It ends with its owner, or with weir.
class Application {
public:
  // Returns at once. Clients that come before Spark is ready wait for it.
  Application(const Launch& launch, const Path& scratch);
  Application(const Application&) = delete;
  Application& operator=(const Application&) = delete;
  ~Application();

  [[nodiscard]] const Path& folder() const { return folder_.path(); }
  // Has it serve the two pipes in a folder of this name, within its own.
  void invite(const std::string& name);
  // Why it has ended, if it has.
  [[nodiscard]] std::optional<Error> ending() const;
  void kill() const { process_->kill(); }

  const std::string master;

private:
  ScratchFolder folder_;
  File invitations_;
  std::unique_ptr<Process> process_;
};

// It is open for both ends, so that opening does not wait for the other process.
File make_pipe(const Path& path);
// The last lines of a log that say something.
std::string last_words(const Path& log);
// "ended with status 1", or "was ended by signal 9".
std::string describe_status(int status);

}  // namespace weir::spark
