#pragma once

#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/files.hpp"

// The Java, Python, Spark and Delta that `weir setup spark` keeps in the user's cache.
namespace weir::spark {

class Installation {
public:
  struct Request {
    std::string channel = "conda-forge";
    std::vector<std::string> packages;  // More for pip to add.
    std::function<void(const std::string&)> say;
    std::stop_token stop;
  };

  // That of this version of weir, which need not be there.
  Installation();

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] bool is_complete() const;
  // Throws, with the command to run, unless it is complete.
  void require(std::string_view user) const;
  // Does what is still to be done. It may be interrupted, or run by two processes at once.
  void install(const Request& request) const;

  [[nodiscard]] Path python() const { return folder_ / "bin" / "python"; }
  [[nodiscard]] Path submit() const { return spark_home() / "bin" / "spark-submit"; }
  // NAME=VALUE for each variable that Spark's programs need.
  [[nodiscard]] std::vector<std::string> environment() const;
  // Delta's, SQL Server's driver, and weir's own classes, which are compiled if they are new.
  [[nodiscard]] std::vector<std::string> jars(const std::stop_token& stop) const;

private:
  [[nodiscard]] Path spark_home() const;
  [[nodiscard]] Path own_jar() const;
  [[nodiscard]] std::vector<std::string> setup_step(const Path& scripts, const char* step,
                                                    const Path& target) const;

  Path folder_;
};

// The Python and Java that weir carries for Spark, by their paths in the project.
const std::map<std::string_view, std::string_view>& carried_files();
void write_carried_files(const Path& folder);

// The first folder of the PATH that has this program.
std::optional<Path> find_program(std::string_view name);

}  // namespace weir::spark
