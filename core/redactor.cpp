#include "core/redactor.hpp"

#include <algorithm>
#include <mutex>

#include "core/encoding.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace weir {
namespace {

// A shorter secret is masked only where it is the whole text: hiding every "a" would spell it out.
constexpr std::size_t shortest_embedded_secret = 4;

// A message that was shortened may hold only a part of a long secret.
void mask_fragments(std::string& text, std::string_view secret) {
  constexpr std::size_t shortest = 10;
  for (std::size_t at = 0; at + shortest <= text.size(); ++at) {
    std::size_t size = 0;
    for (std::size_t next = shortest;
         at + next <= text.size() && secret.contains(std::string_view(text).substr(at, next));)
      size = next++;
    const bool at_cut =
        text.compare(at + size, 3, "…") == 0 || std::string_view(text).substr(0, at).ends_with("…");
    if (size > 0 && at_cut) text.replace(at, size, masked);
  }
}

// Nothing if there is nothing to mask, so that what was shared stays shared.
std::optional<Value> changed(const Redactor& redactor, const Value& value) {
  if (value.is_string()) {
    std::string text = redactor.redact(value.string());
    return text == value.string() ? std::nullopt : std::optional<Value>(std::move(text));
  }
  if (value.is_array()) {
    Array items;
    for (std::size_t i = 0; i < value.array().size(); ++i) {
      auto item = changed(redactor, value.array()[i]);
      if (item && items.empty()) items = value.array();
      if (item) items[i] = std::move(*item);
    }
    return items.empty() ? std::nullopt : std::optional<Value>(std::move(items));
  }
  if (!value.is_object()) return std::nullopt;

  const std::string& type = value["type"].string();
  const std::string_view secret_keys = iequals(type, "SecureString") ? "value defaultValue"
                                       : is_one_of(type, "Basic ClientCertificate ServicePrincipal")
                                           ? "password pfx"
                                           : "";
  Object members;
  bool is_changed = false;
  for (const auto& [key, member] : value.object()) {
    const auto shown = member.is_string() && is_one_of(key, secret_keys)
                           ? Value(masked)
                           : changed(redactor, member);
    std::string name = redactor.redact(key);
    is_changed = is_changed || shown || name != key;
    members.add(std::move(name), shown.value_or(member));
  }
  return is_changed ? std::optional<Value>(std::move(members)) : std::nullopt;
}

}  // namespace

void Redactor::add(std::string_view secret) {
  if (secret.empty()) return;
  const std::string quoted = to_json(secret);
  const std::unique_lock lock(mutex_);
  // The forms that a secret takes when it is pasted into JSON, SQL, a URL or a header.
  for (std::string form :
       {std::string(secret), quoted.substr(1, quoted.size() - 2), replace_all(secret, "'", "''"),
        percent_encode(secret), to_base64(secret)}) {
    if (!std::ranges::contains(secrets_, form)) secrets_.push_back(std::move(form));
  }
  std::ranges::sort(secrets_, std::greater(), &std::string::size);
}

std::string Redactor::redact(const std::string& text) const {
  const std::shared_lock lock(mutex_);
  std::string out = text;
  for (const std::string& secret : secrets_) {
    if (secret.size() >= shortest_embedded_secret ? out.contains(secret) : out == secret) {
      out = replace_all(out, secret, masked);
    }
    if (out.contains("…")) mask_fragments(out, secret);
  }
  return out;
}

Value Redactor::redact(const Value& value) const { return changed(*this, value).value_or(value); }

Error Redactor::redact(Error error) const {
  for (std::string* text : {&error.code, &error.message, &error.hint, &error.excerpt}) {
    *text = redact(*text);
  }
  return error;
}

}  // namespace weir
