#pragma once

#include <string_view>
#include <vector>

#include "core/value.hpp"

// Credentials that are known by where they stand, whatever their values are.
namespace weir {

// Whether the member `name` is one, in an object that is the member `owner` and has this `type`.
bool is_credential(std::string_view name, std::string_view owner, std::string_view type);

// Authorization, Cookie, x-api-key and the like.
bool is_credential_header(std::string_view name);
// Whether a member of this name holds HTTP headers.
bool is_header_list(std::string_view name);
// For headers that are given as one text: lines of `Name: value`, or JSON.
bool has_credential_header(std::string_view text);

// The parts of a text that are a URL's signature, key or password, a connection string's, or
// the credentials of JSON that is written as text.
std::vector<std::string_view> credentials_in(std::string_view text);

// The tokens of an OAuth server's reply.
std::vector<std::string_view> oauth_tokens_in(const Value& reply);

// The texts anywhere in a value whose names say that they are tokens, keys or passwords.
std::vector<std::string_view> credentials_named_in(const Value& value);

}  // namespace weir
