#include "spark/client.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <mutex>
#include <thread>

#include "core/encoding.hpp"
#include "core/json.hpp"
#include "spark/application.hpp"

namespace weir::spark {
namespace {

// The applications of one workspace, by whether they serve notebooks.
struct Warm {
  std::mutex mutex;
  std::map<bool, std::shared_ptr<Application>> applications;
};

// Also says whether it was running already.
std::pair<std::shared_ptr<Application>, bool> warm_application(
    const datasets::Connections& connections, Work work, const std::stop_token& stop) {
  Warm& warm = connections.kept<Warm>();
  const std::scoped_lock lock(warm.mutex);
  auto& application = warm.applications[shares_with_notebooks(connections, work)];
  if (application && !application->ending()) return {application, true};

  application = std::make_shared<Application>(plan_launch(connections, work, stop),
                                              connections.state() / "scratch");
  return {application, false};
}

Error as_failure(const std::string& cause) {
  if (cause.contains("[UNSUPPORTED_")) return unsupported(cat("this on Spark (", cause, ")"));

  std::string hint;
  if (cause.contains("file:/") && (cause.contains("not found") || cause.contains("not exist")))
    hint =
        "every worker must see dataFlows.staging, and each bound folder, at the path that weir "
        "does";
  if (cause.contains("org.apache.hadoop.fs.azurebfs"))
    hint = "Spark needs hadoop-azure to reach a storage account";
  return Error("SparkFailed", cause, hint).quoting_unknown();
}

}  // namespace

// Two pipes to the application, with one JSON object on each line.
class Client::Line {
public:
  explicit Line(std::shared_ptr<Application> application)
      : application_(std::move(application)), folder_(application_->folder()) {
    application_->invite(folder_.path().filename());
  }
  Line(const Line&) = delete;
  Line& operator=(const Line&) = delete;

  // The host ends the client's jobs, and then writes an empty line. Until then they may still
  // write.
  ~Line() {
    requests_ = File();
    const Ticks patience = has_answered_ ? 10 * ticks_per_second : 0;
    for (const Ticks deadline = monotonic_now() + patience; monotonic_now() < deadline;) {
      if (is_ready(answers_, POLLIN)) read_more();
      if (received_ == "\n" || received_.ends_with("\n\n") || application_->ending()) return;
    }

    // The connections, the client and this hold it. With no other client, it need not live on.
    if (application_.use_count() <= 3) application_->kill();
  }

  Value exchange(const std::string& request, const std::stop_token& stop) {
    for (std::string_view rest = request; !rest.empty();) {
      if (await(requests_, POLLOUT, stop))
        rest.remove_prefix(static_cast<std::size_t>(
            std::max<ssize_t>(0, ::write(requests_.descriptor(), rest.data(), rest.size()))));
    }
    while (!received_.ends_with('\n')) {
      if (await(answers_, POLLIN, stop)) read_more();
    }
    has_answered_ = true;
    return parse_json(std::exchange(received_, {}));
  }

private:
  static bool is_ready(const File& pipe, short events) {
    pollfd watched{pipe.descriptor(), events, 0};
    return ::poll(&watched, 1, 50) > 0;
  }

  // Waits a moment for a pipe to be ready, and throws if it never will be.
  bool await(const File& pipe, short events, const std::stop_token& stop) {
    const bool ready = is_ready(pipe, events);
    if (stop.stop_requested()) throw interrupted();
    if (const auto ending = ready ? std::nullopt : application_->ending()) throw Error(*ending);
    return ready;
  }

  void read_more() {
    std::array<char, 4096> buffer{};
    const ssize_t count = ::read(answers_.descriptor(), buffer.data(), buffer.size());
    received_.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(0, count)));
  }

  std::shared_ptr<Application> application_;
  ScratchFolder folder_;
  File requests_ = make_pipe(folder_.path() / "requests");
  File answers_ = make_pipe(folder_.path() / "answers");
  std::string received_;
  bool has_answered_ = false;
};

Client::Client(const datasets::Connections& connections, Work work, const std::string& name,
               std::stop_token stop)
    : stop_(std::move(stop)) {
  mask_settings(connections);
  for (int attempt = 1; application_id_.empty(); ++attempt) {
    bool was_running = false;
    std::tie(application_, was_running) = warm_application(connections, work, stop_);
    line_ = std::make_unique<Line>(application_);
    try {
      application_id_ = ask("start", {{"work", work == Work::Flow ? "flow" : "notebook"},
                                      {"name", name},
                                      {"master", application_->master}})
                            .string();
    } catch (const Error&) {
      // An application that has long been idle ends by itself, and may just have done so.
      if (!was_running || attempt > 1 || !application_->ending()) throw;
    }
  }
}

Client::~Client() = default;

const Path& Client::scripts() const { return application_->folder(); }

void Client::check_alive() const {
  // The scripts outlive Java by a moment, and then know only that a call failed.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  if (const auto ending = application_->ending()) throw Error(*ending);
}

Value Client::ask(std::string_view method, Object arguments) {
  arguments.add("do", method);
  const Value answer = line_->exchange(to_json(std::move(arguments)) + "\n", stop_);
  if (answer["error"].is_null()) return answer["value"];

  check_alive();
  throw as_failure(answer["error"].string());
}

}  // namespace weir::spark
