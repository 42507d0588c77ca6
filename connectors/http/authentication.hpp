#pragma once

#include "connectors/connections.hpp"
#include "connectors/http/client.hpp"

namespace weir::connectors {

// Adds the headers under `key`: an object, JSON text, or lines of "Name: value". A value may be a
// secret.
void add_headers(HttpRequest& request, const Properties& owner, std::string_view key,
                 const Connections& connections);

// Throws for a type that weir cannot give to that address.
void check_authentication(const pipelines::Config& config, const std::string& type,
                          const std::string& url);
// Adds the credentials in `settings`, of a Web activity or a linked service. For OAuth2 this
// fetches a token, and so blocks.
void authenticate(HttpRequest& request, const std::string& type, const Properties& settings,
                  const Connections& connections, const std::stop_token& stop,
                  const Reporter& reporter);

// A request with a RestService's or an HttpServer's credentials. Its address is the service's.
HttpRequest request_to(const Service& service, const Connections& connections,
                       const std::stop_token& stop, const Reporter& reporter);
// The service's address and the dataset's relative one, joined. It may still have {placeholders}.
std::string address_of(const Service& service, const std::string& relative);

// For a response that is no success: its status, its address without the query, and its body.
Error call_failed(std::string code, const HttpResponse& response);

}  // namespace weir::connectors
