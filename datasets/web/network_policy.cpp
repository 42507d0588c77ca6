#include "datasets/web/network_policy.hpp"

#include <algorithm>

#include "core/json.hpp"
#include "datasets/services/connections.hpp"
#include "datasets/web/canned_replies.hpp"
#include "pipelines/fabric/loader.hpp"

namespace weir::datasets {
namespace {

bool allows(std::string_view entry, const Url& url) {
  if (entry.starts_with("*.")) return iends_with(url.host, entry.substr(1));
  return iequals(entry, url.host) || iequals(entry, cat(url.host, ":", url.port));
}

}  // namespace

bool is_rewritten(const pipelines::Config& config, std::string_view url) {
  return std::ranges::any_of(config.rewrites,
                             [&](const auto& rule) { return istarts_with(url, rule.first); });
}

Url rewritten(const pipelines::Config& config, const Url& url) {
  const std::pair<std::string, std::string>* best = nullptr;
  for (const auto& rule : config.rewrites) {
    if (istarts_with(url.text, rule.first) && (!best || rule.first.size() > best->first.size()))
      best = &rule;
  }
  if (!best) return url;
  return Url::parse(pipelines::expand_environment(best->second) +
                    url.text.substr(best->first.size()));
}

Url permitted_target(const pipelines::Config& config, const Url& url) {
  Url target = rewritten(config, url);
  if (target.is_loopback()) return target;
  for (const std::string& entry : config.allowed_hosts) {
    if (allows(pipelines::expand_environment(entry), target)) return target;
  }
  if (target.host.ends_with(pipelines::fabric::unknown_host_ending)) {
    const std::string id = target.host.substr(0, target.host.find('.'));
    throw Error("HostNotAllowed", cat("Git does not hold the address of the connection ", id,
                                      ". Add to weir.yaml: ", "linkedServices: { ", id,
                                      ": { url: \"https://…\" } }"));
  }
  throw Error(
      "HostNotAllowed",
      cat("The host ", target.host,
          " is not allowed. To allow it, add to weir.yaml: network: { allow: [",
          target.host.starts_with('[') ? enclose(target.host, '"', '"') : target.host, "] }"),
      "or send its requests to a local server, with network.rewrite");
}

Network network_of(const pipelines::Config& config) {
  return {[&config](const Url& url) { return permitted_target(config, url); }, config.skips_pauses};
}

Network network_of(const Connections& connections) {
  Network network = network_of(connections.config());
  network.answer = [&connections](const HttpRequest& request) -> std::optional<HttpResponse> {
    auto reply = connections.replies().take(request.method, request.url.text,
                                            request.body.value_or(""), connections.callbacks());
    if (!reply) return std::nullopt;

    HttpResponse response{reply->status,
                          {{"Content-Type", "application/json; charset=utf-8"}},
                          std::move(reply->body),
                          request.url};
    for (const auto& [name, value] : reply->headers)
      set_header(response.headers, name, to_text(value));
    return response;
  };
  return network;
}

}  // namespace weir::datasets
