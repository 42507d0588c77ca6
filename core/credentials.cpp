#include "core/credentials.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace weir {
namespace {

// Members of OAuth's requests and replies.
constexpr std::string_view oauth_members = "access_token refresh_token id_token client_secret";
constexpr std::string_view query_parameters =
    "sig signature x-amz-signature code key apikey api_key api-key subscription-key token "
    "access_token refresh_token client_secret password";
constexpr std::string_view connection_keys =
    "password pwd accountkey sharedaccesskey sharedaccesssignature clientsecret";

constexpr std::string_view body_members = "password clientSecret apiKey api_key";
constexpr std::string_view service_members =
    "password passPhrase accountKey secretAccessKey sessionToken functionKey privateKeyContent "
    "sasToken servicePrincipalKey servicePrincipalCredential clientSecret accessToken";

bool is_in_name(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '-'; }

std::string_view name_before(std::string_view text, std::size_t end) {
  std::size_t start = end;
  while (start > 0 && is_in_name(text[start - 1])) --start;
  return text.substr(start, end - start);
}

bool sounds_secret(std::string_view name) {
  std::string letters = lower(name);
  std::erase_if(letters, [](char c) { return !is_letter(c); });
  const auto ends_with = [&](const char* word) { return letters.ends_with(word); };
  return std::ranges::any_of(std::array{"key", "token", "secret", "password", "signature"},
                             ends_with) &&
         std::ranges::none_of(std::array{"idempotencykey", "partitionkey", "rowkey", "sortkey",
                                         "routingkey", "cachekey"},
                              ends_with);
}

// A connection string's value ends at a semicolon, unless it is in braces or quotes.
std::string_view connection_value(std::string_view rest) {
  const char close = rest.starts_with('{') ? '}' : rest.empty() ? '\0' : rest[0];
  std::size_t end = 0;
  if (close == '}' || close == '"' || close == '\'') {
    // The closing mark is doubled where it is meant as itself.
    for (end = rest.find(close, 1); end != rest.npos && rest.substr(end + 1).starts_with(close);)
      end = rest.find(close, end + 2);
  }
  return rest.substr(0, end == rest.npos ? end : rest.find_first_of(";\r\n", end));
}

// The password of scheme://user:password@host.
std::string_view password_of(std::string_view after_scheme) {
  const std::string_view authority = after_scheme.substr(0, after_scheme.find_first_of("/?# \"'"));
  const std::size_t colon = authority.find(':');
  const std::size_t at = authority.rfind('@');
  if (at == authority.npos || colon > at) return {};
  return authority.substr(colon + 1, at - colon - 1);
}

// Of "name": "value", where the colon is at this place. Empty unless it is a credential.
std::string_view json_credential(std::string_view text, std::size_t colon) {
  const std::size_t close = text.find_last_not_of(' ', colon - 1);
  const std::size_t open = text.find_first_not_of(' ', colon + 1);
  if (close == text.npos || open == text.npos || text[close] != '"' || text[open] != '"') return {};
  const std::string_view name = name_before(text, close);
  if (!is_one_of(name, oauth_members) && !is_one_of(name, body_members)) return {};

  std::size_t end = open + 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2U : 1U;
  return text.substr(open + 1, end - open - 1);
}

}  // namespace

bool is_credential_header(std::string_view name) {
  return iends_with(name, "Authorization") || iends_with(name, "Cookie") ||
         iends_with(name, "-auth") || sounds_secret(name);
}

bool is_header_list(std::string_view name) { return iends_with(name, "headers"); }

bool has_credential_header(std::string_view text) {
  for (std::size_t colon = 0; (colon = text.find(':', colon + 1)) != text.npos;) {
    const std::size_t end = text.find_last_not_of(" \"'", colon - 1) + 1;
    if (is_credential_header(name_before(text, end))) return true;
  }
  return false;
}

bool is_credential(std::string_view name, std::string_view owner, std::string_view type) {
  if (name.contains('_') && is_one_of(name, oauth_members)) return true;
  if (iequals(owner, "authHeaders")) return true;
  if (is_header_list(owner)) return is_credential_header(name);
  if (iequals(owner, "body")) return is_one_of(name, body_members);
  if (owner == "typeProperties") return is_one_of(name, service_members);
  if (type.empty()) return false;
  if (iequals(type, "SecureString")) return is_one_of(name, "value defaultValue");
  return is_one_of(type, "Basic ClientCertificate ServicePrincipal") &&
         is_one_of(name, "password pfx");
}

std::vector<std::string_view> credentials_in(std::string_view text) {
  std::vector<std::string_view> found;
  const auto add = [&](std::string_view value) {
    // An expression only says where the credential comes from.
    if (!value.empty() && !value.starts_with("@{")) found.push_back(value);
  };

  for (std::size_t at = 0; (at = text.find("://", at + 1)) != text.npos;)
    add(password_of(text.substr(at + 3)));

  for (std::size_t colon = 0; (colon = text.find(':', colon + 1)) != text.npos;)
    add(json_credential(text, colon));

  // PostgreSQL's own form has spaces between its settings.
  const bool is_spaced = text.contains("host=") || text.contains("dbname=");
  for (std::size_t equals = 0; (equals = text.find('=', equals + 1)) != text.npos;) {
    const std::size_t name_end = text.find_last_not_of(' ', equals - 1) + 1;
    const std::string_view name = name_before(text, name_end);
    const std::string_view before = text.substr(0, name_end - name.size());
    std::string_view value = text.substr(equals + 1);
    if (name.empty()) continue;

    // A form or a SAS token starts with its first name, and has no question mark.
    const bool continues_query = before.ends_with('?') || before.ends_with('&');
    const std::string_view in_query = continues_query || before.empty()
                                          ? value.substr(0, value.find_first_of("&#;'\" \r\n"))
                                          : std::string_view();
    if (continues_query || (before.empty() && value.substr(in_query.size()).starts_with('&'))) {
      // These are as often the key of a record.
      const bool is_too_short = is_one_of(name, "code key") && in_query.size() < 16;
      if (is_one_of(name, query_parameters) && !is_too_short) add(in_query);
      equals += in_query.size();
    } else if ((trim(before).ends_with(';') || (before.empty() && value.contains(';'))) &&
               is_one_of(name, connection_keys)) {
      const std::size_t spaces = std::min(value.find_first_not_of(' '), value.size());
      value = connection_value(value.substr(spaces));
      add(value);
      equals += spaces + value.size();
    } else if (is_spaced && name == "password") {
      value = value.substr(0, value.starts_with('\'') ? value.find('\'', 1) : value.find(' '));
      add(value);
      equals += value.size();
    }
  }
  return found;
}

std::vector<std::string_view> oauth_tokens_in(const Value& reply) {
  std::vector<std::string_view> found;
  for (const auto& [name, member] : reply.object()) {
    if (member.string().size() >= 8 && is_one_of(name, oauth_members))
      found.emplace_back(member.string());
  }
  return found;
}

std::vector<std::string_view> credentials_named_in(const Value& value) {
  std::vector<std::string_view> found;
  for (const Value& item : value.array()) found.append_range(credentials_named_in(item));
  for (const auto& [name, member] : value.object()) {
    if (member.is_string() && sounds_secret(name)) found.emplace_back(member.string());
    found.append_range(credentials_named_in(member));
  }
  return found;
}

}  // namespace weir
