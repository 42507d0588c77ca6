// Binds what is reached over HTTP.

#include "connectors/formats/format.hpp"
#include "core/json.hpp"
#include "datasets/parts.hpp"
#include "datasets/tuning.hpp"

namespace weir::datasets {

WebCall call_through(const Binder& binder, Service service, const std::string& relative) {
  const pipelines::Binding* binding = binder.connections.config().binding(service.name);
  if (binding && binding->kind == "url") {
    Object properties = service.properties.members();
    properties.set("url", pipelines::expand_environment(binding->target));
    service.properties = Properties(properties, service.name);
  }
  return WebCall::to(service, relative);
}

WebCall bind_call(const Binder& binder, const Service& service, const std::string& relative,
                  const Layers& settings, std::string_view methods) {
  WebCall call = call_through(binder, service, relative);

  // The service's own headers are its credentials, so they have the last word.
  call.headers.insert_range(call.headers.begin(),
                            read_headers(settings.with("additionalHeaders"), "additionalHeaders"));
  call.method = settings.choice("requestMethod", methods);
  binder.require([&] { call.check_authentication(binder.connections); });
  call.timeout = settings.timespan("httpRequestTimeout",
                                   settings.timespan("requestTimeout", 100 * ticks_per_second));

  const Value& body = settings.with("requestBody")["requestBody"];
  if (call.method != "GET") call.body = to_text(body);
  return call;
}

RestEndpoint bind_rest_source(const Binder& binder, const Dataset& dataset,
                              const Properties& settings) {
  // Older datasets hold the request's settings themselves.
  const Layers all{settings, dataset.properties};
  RestEndpoint source{
      .call = bind_call(binder, dataset.service, all.text("relativeUrl"), all, "GET POST"),
      .pause = all.timespan("requestInterval", ticks_per_second),
      .pages = Paginator(all.with("paginationRules").child("paginationRules"))};

  if (source.pages.advances_twice())
    binder.reporter.foresee(Loss::PagesUnread, Paginator::cause_of_double_advance());
  return source;
}

RestEndpoint bind_rest_sink(const Binder& binder, const Dataset& dataset,
                            const Properties& settings) {
  const Layers all{settings, dataset.properties};
  RestEndpoint sink{
      .call = bind_call(binder, dataset.service, all.text("relativeUrl"), all, "POST PUT PATCH"),
      .rows_per_request = all.integer("writeBatchSize", 10'000, 1, 1'000'000'000)};

  // A sink's pause is in milliseconds, unless it is written as a source's is.
  if (all.text("requestInterval").contains(':')) {
    sink.pause = all.timespan("requestInterval", 0);
  } else {
    sink.pause = all.integer("requestInterval", 10, 0, 60'000) * ticks_per_millisecond;
  }

  pass_over_tuning(settings, Owner::RestSink);
  dataset.properties.pass_over("paginationRules");
  return sink;
}

}  // namespace weir::datasets
