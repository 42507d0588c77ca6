#include "notebooks/requests.hpp"

#include <algorithm>

#include "core/encoding.hpp"
#include "datasets/web/network_policy.hpp"

namespace weir::notebooks {

Value forward_request(const datasets::Connections& connections, const Value& request,
                      const std::stop_token& stop) {
  connectors::HttpRequest sent{.method = request["method"].string(),
                               .url = connectors::Url::parse(request["url"].string()),
                               .timeout = 10 * ticks_per_minute,
                               .response_limit = std::size_t{256} << 20U};
  for (const auto& [name, value] : request["headers"].object())
    sent.headers.emplace_back(name, value.string());
  if (!request["body"].is_null()) sent.body = from_base64(request["body"].string());

  const connectors::HttpResponse response =
      connectors::HttpClient(datasets::network_of(connections), stop).send(std::move(sent));
  Array headers;
  for (const auto& [name, value] : response.headers) headers.emplace_back(Array{name, value});
  return Object{
      {"status", response.status}, {"headers", headers}, {"body", to_base64(response.body)}};
}

void check_tunnel(const datasets::Connections& connections, const std::string& address) {
  const pipelines::Config& config = connections.config();
  const connectors::Url url = connectors::Url::parse(cat("https://", address, "/"));

  // weir cannot see into the connection, so what was meant to be diverted would reach the real
  // host.
  const auto is_of_host = [&](const std::string& pattern) {
    const std::string origin = "https://" + url.host;
    return iequals(pattern, origin) || istarts_with(pattern, origin + "/") ||
           istarts_with(pattern, origin + ":") || istarts_with(pattern, origin + "*");
  };
  if (std::ranges::any_of(keys_of(config.rewrites), is_of_host) ||
      std::ranges::any_of(config.replies, is_of_host, &pipelines::Reply::url))
    throw unsupported(cat("a rewrite or a canned reply for a notebook's HTTPS to ", url.host));
  std::ignore = datasets::permitted_target(config, url);
}

}  // namespace weir::notebooks
