#pragma once

#include "core/scratch_folder.hpp"
#include "spark/settings.hpp"

namespace weir::spark {

class Application;

// One activity's share of the Spark application that the connections keep warm. The application
// starts with its first client, and ends with the connections, or with weir. A client's jobs end
// when it goes.
class Client {
public:
  // Returns once Spark is ready. `name` is shown on its pages.
  Client(const datasets::Connections& connections, Work work, const std::string& name,
         std::stop_token stop);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  // Calls a method of the object that serves this client in spark/script/host.py.
  Value ask(std::string_view method, Object arguments);

  [[nodiscard]] const std::string& application_id() const { return application_id_; }
  // Where the files that weir carries have been written.
  [[nodiscard]] const Path& scripts() const;
  // Throws, with the cause, if the application has ended.
  void check_alive() const;

private:
  class Line;

  std::stop_token stop_;
  std::shared_ptr<Application> application_;
  std::unique_ptr<Line> line_;
  std::string application_id_;
};

}  // namespace weir::spark
