#include "activities/web_request.hpp"

#include "activities/conventions.hpp"
#include "connectors/http/local_daemon.hpp"
#include "datasets/tuning.hpp"
#include "datasets/web/network_policy.hpp"

namespace weir::activities {

datasets::WebCall read_web_call(const Binding& binding) {
  const Properties& settings = binding.settings;
  datasets::pass_over_tuning(settings, datasets::Owner::Web);
  if (!settings.has("url") && settings.has("linkedServiceName")) {
    // In Fabric, the address and the login are the connection's.
    datasets::WebCall call =
        call_through(binding.binder, binding.binder.service(settings.child("linkedServiceName")),
                     settings.text("relativeUrl"));
    call.base = call.url;
    call.headers = datasets::read_headers(settings, "headers");
    return call;
  }
  return {
      .base = settings.required_text("url"),
      .url = settings.text("url"),
      .headers = datasets::read_headers(settings, "headers"),
      .authentication = datasets::Authentication::read(settings.child("authentication"), "type")};
}

void check_web_call(const Binding& binding, const datasets::WebCall& call) {
  const bool is_known = !binding.binder.resolver.has_unknowns() || !call.url.contains(unknown_text);
  if (is_known) connectors::Url::parse(call.url);
  binding.binder.require([&] { call.check_authentication(binding.binder.connections); });
}

connectors::HttpRequest signed_request(const datasets::WebCall& call, Context& context,
                                       Connections& connections) {
  connectors::HttpRequest request = call.request(connections);
  request.response_limit = max_output_bytes;

  const connectors::Url target = datasets::rewritten(connections.config(), request.url);
  const bool is_rewritten = target.text != request.url.text;
  if (!is_rewritten || !connectors::is_own_daemon(connections.state(), target)) {
    call.sign_in(request, connections, context.stop(), warnings_to(context));
    return request;
  }

  // A request that is rewritten to weir's own daemon takes its token, in place of Azure's.
  const std::string token = connectors::daemon_token(connections.state());
  connections.mask(token);
  connectors::set_header(request.headers, "Authorization", "Bearer " + token);
  request.verify_certificate = request.verify_certificate && !target.is_loopback();
  return request;
}

}  // namespace weir::activities
