#include "daemon/monitor/pages.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "connectors/stores/store.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace weir::daemon {
namespace {

constexpr std::string_view views = "runs definitions pipelines dataflows triggers lineage";
constexpr std::string_view policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors "
    "'none'";

std::optional<std::string> content_of(const std::string& name) {
  // For work on the monitor itself, with no new program to build.
  if (const char* folder = std::getenv("WEIR_MONITOR_DIR")) {
    const Path file = Path(folder) / name;
    if (name.contains("..") || !std::filesystem::is_regular_file(file)) return std::nullopt;
    return connectors::read_all(*connectors::read_file(File(file, O_RDONLY)), SIZE_MAX);
  }
  const auto found = monitor_files().find(name);
  if (found == monitor_files().end()) return std::nullopt;
  return std::string(found->second);
}

}  // namespace

std::optional<connectors::ServerResponse> find_page(const connectors::ServerRequest& request) {
  const std::vector<std::string>& path = request.path;
  if (request.method != "GET" && request.method != "HEAD") return std::nullopt;
  const bool is_view = path.empty() || (path.size() <= 2 && is_one_of(path[0], views));
  if (!is_view && path[0] != "assets") return std::nullopt;
  const std::string name = is_view ? "index.html" : join(path, "/");
  const auto content = content_of(name);
  if (!content) return connectors::error_response(404, "NotFound", "The monitor has no such file.");
  const char* type = is_view                    ? "text/html; charset=utf-8"
                     : name.ends_with(".css")   ? "text/css; charset=utf-8"
                     : name.ends_with(".woff2") ? "font/woff2"
                     : name.ends_with(".txt")   ? "text/plain; charset=utf-8"
                     : name.ends_with(".svg")   ? "image/svg+xml"
                                                : "text/javascript; charset=utf-8";
  return connectors::ServerResponse{
      200,
      *content,
      type,
      {{"Content-Security-Policy", std::string(policy)}, {"Referrer-Policy", "no-referrer"}}};
}

}  // namespace weir::daemon
