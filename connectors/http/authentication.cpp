#include "connectors/http/authentication.hpp"

#include "connectors/http/network_policy.hpp"
#include "core/credentials.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"

namespace weir::connectors {
namespace {

std::string fetch_token(const Properties& settings, const Connections& connections,
                        const std::stop_token& stop, bool verify) {
  HttpRequest request{
      "POST",
      Url::parse(settings.required_text("tokenEndpoint")),
      {{"Content-Type", "application/x-www-form-urlencoded"}, {"Accept", "application/json"}}};
  request.verify_certificate = verify;
  request.body =
      cat("grant_type=client_credentials&client_id=",
          percent_encode(settings.required_text("clientId")),
          "&client_secret=", percent_encode(connections.secret(settings, "clientSecret")));
  for (const char* key : {"scope", "resource"}) {
    if (settings.has(key)) *request.body += cat("&", key, "=", percent_encode(settings.text(key)));
  }
  request.body_has_credentials = true;
  const HttpResponse response = HttpClient(connections.config(), stop).send_patiently(request);
  if (!response.succeeded()) throw call_failed("RestTokenRequestFailed", response);
  std::string token = trim(response.text()).starts_with('{')
                          ? parse_json(response.text())["access_token"].string()
                          : "";
  if (token.empty())
    throw Error("RestTokenRequestFailed",
                cat("The answer of ", response.url.origin(), " has no access_token."));
  connections.mask(token);
  return token;
}

}  // namespace

void add_headers(HttpRequest& request, const Properties& owner, std::string_view key,
                 const Connections& connections) {
  const auto set = [&](const std::string& name, const std::string& value) {
    // A server may say it back, with or without its scheme.
    if (is_credential_header(name) && value.size() >= 8) {
      connections.mask(value);
      if (iends_with(name, "Authorization")) connections.mask(value.substr(value.rfind(' ') + 1));
      if (const auto pair =
              istarts_with(value, "Basic ") ? from_base64(trim(value.substr(6))) : std::nullopt)
        connections.mask(pair->substr(pair->find(':') + 1));
    }
    set_header(request.headers, name, value);
  };

  const std::string_view text = trim(owner[key].string());
  if (!text.empty() && !text.starts_with('{')) {
    for (const std::string& line : split(text, "\n")) {
      const std::size_t colon = line.find(':');
      if (trim(line).empty()) continue;
      if (colon == line.npos)
        throw Error("InvalidHeader",
                    cat("Each line of '", key, "' must be of the form Name: value."));
      set(std::string(trim(line.substr(0, colon))), std::string(trim(line.substr(colon + 1))));
    }
    return;
  }
  const Properties headers =
      text.empty() ? owner.child(key) : Properties(parse_loose_json(text), std::string(key));
  for (const auto& [name, value] : headers.value().object()) {
    set(name, value.is_object() || key == "authHeaders" ? connections.secret(headers, name)
                                                        : to_text(value));
  }
}

void check_authentication(const pipelines::Config& config, const std::string& type,
                          const std::string& url) {
  if (type.empty() ||
      is_one_of(type, "None Anonymous Basic OAuth2ClientCredential ClientCertificate"))
    return;
  // Only Azure can issue such a token, and a local mock has no need of one.
  if (!is_rewritten(config, url) || !rewritten(config, Url::parse(url)).is_loopback()) {
    throw unsupported(
        cat("authentication of type ", type),
        "send the request to a local server with network.rewrite, or give the activity a stand-in");
  }
}

void authenticate(HttpRequest& request, const std::string& type, const Properties& settings,
                  const Connections& connections, const std::stop_token& stop,
                  const Reporter& reporter) {
  if (iequals(type, "Basic")) {
    const std::string credentials =
        cat(settings.text("userName"), ":", connections.secret(settings, "password"));
    connections.mask(credentials);
    set_header(request.headers, "Authorization", "Basic " + to_base64(credentials));
  } else if (iequals(type, "OAuth2ClientCredential")) {
    set_header(request.headers, "Authorization",
               "Bearer " + fetch_token(settings, connections, stop, request.verify_certificate));
  } else if (iequals(type, "ClientCertificate")) {
    const char* key = settings.has("embeddedCertData") ? "embeddedCertData" : "pfx";
    request.client_certificate = from_base64(connections.secret(settings, key)).value_or("");
    request.client_password = connections.secret(settings, "password");
    if (request.client_certificate.empty())
      throw Error("InvalidSetting", cat("'", key, "' must be a PKCS #12 file in base64."));
  } else if (!type.empty() && !is_one_of(type, "None Anonymous")) {
    check_authentication(connections.config(), type, request.url.text);
    reporter.warn(cat("The request went to its local rewrite without credentials for ", type, "."));
  }
}

HttpRequest request_to(const Service& service, const Connections& connections,
                       const std::stop_token& stop, const Reporter& reporter) {
  const Properties& properties = service.properties;
  HttpRequest request{.url = Url::parse(address_of(service, ""))};
  request.verify_certificate = properties.flag("enableServerCertificateValidation", true);
  add_headers(request, properties, "authHeaders", connections);
  authenticate(request, properties.text("authenticationType"), properties, connections, stop,
               reporter);
  return request;
}

std::string address_of(const Service& service, const std::string& relative) {
  std::string base = service.properties.required_text("url");
  if (relative.empty() || relative.starts_with('?') || relative.starts_with('&'))
    return base + relative;
  if (base.ends_with('/')) base.pop_back();
  return cat(base, relative.starts_with('/') ? "" : "/", relative);
}

Error call_failed(std::string code, const HttpResponse& response) {
  const std::string body = abbreviate(trim(response.text()), 1000);
  return Error(std::move(code),
               cat("The request to ", response.url.origin(), response.url.path,
                   " failed with status ", response.status, body.empty() ? "." : ": ", body))
      .quoting(body);
}

}  // namespace weir::connectors
