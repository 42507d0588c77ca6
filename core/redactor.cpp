#include "core/redactor.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/credentials.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace weir {
namespace {

// A shorter secret is masked only where it is the whole text: hiding every "a" would spell it out.
constexpr std::size_t shortest_embedded_secret = 4;

std::size_t start_of(std::string_view text) {
  return ((static_cast<unsigned char>(text[0]) * 31U) + static_cast<unsigned char>(text[1])) % 1024;
}

// The size of the longest of `secrets` that `text` starts with; 0 if there is none.
std::size_t longest_at(const std::set<std::string, std::less<>>& secrets, std::string_view text) {
  while (text.size() >= shortest_embedded_secret) {
    auto nearest = secrets.upper_bound(text);
    if (nearest == secrets.begin()) break;
    const std::string& secret = *--nearest;
    if (text.starts_with(secret))
      return secret.size() < shortest_embedded_secret ? 0 : secret.size();
    // Any that fits is also a start of the nearest.
    text = {text.begin(), std::ranges::mismatch(text, secret).in1};
  }
  return 0;
}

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

bool is_in_word(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

// Members that say which definition is meant.
bool holds_a_name(std::string_view key) {
  return is_one_of(key, "name referenceName activity variableName pipeline trigger folder type");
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
    if (form.size() >= shortest_embedded_secret) starts_.set(start_of(form));
    secrets_.insert(std::move(form));
  }
}

void Redactor::adopt(const Redactor& inner, const Value& value) {
  if (const std::shared_lock lock(inner.mutex_); inner.secrets_.empty()) return;
  std::vector<Span> found;
  inner.find_own(value.string(), found);
  for (const auto [start, end] : found) add(value.string().substr(start, end - start));
  for (const Value& item : value.array()) adopt(inner, item);
  for (const auto& member : value.object()) adopt(inner, member.second);
}

void Redactor::set_definitions(std::function<bool(const std::string&)> is_written) {
  is_written_ = std::move(is_written);
}

bool Redactor::is_written(const std::string& text) const {
  return is_written_ ? is_written_(text) : outer_ && outer_->is_written(text);
}

void Redactor::find_own(std::string_view text, std::vector<Span>& found) const {
  const std::shared_lock lock(mutex_);
  if (secrets_.empty()) return;
  if (text.size() < shortest_embedded_secret && secrets_.contains(text))
    found.push_back({0, text.size()});
  for (std::size_t at = 0; at + shortest_embedded_secret <= text.size(); ++at) {
    if (!starts_[start_of(text.substr(at))]) continue;
    if (const std::size_t size = longest_at(secrets_, text.substr(at)); size > 0)
      found.push_back({at, at + size});
  }
}

std::optional<std::string> Redactor::masked_text(const std::string& text, Match match) const {
  std::vector<Span> found;
  for (const Redactor* scope = this; scope; scope = scope->outer_) scope->find_own(text, found);
  if (!found.empty() && (match == Match::WholeWords || is_written(text))) {
    std::erase_if(found, [&](const Span& span) {
      return (span.start > 0 && is_in_word(text[span.start - 1]) && is_in_word(text[span.start])) ||
             (span.end < text.size() && is_in_word(text[span.end]) &&
              is_in_word(text[span.end - 1]));
    });
  }
  for (const std::string_view credential :
       match == Match::KnownOnly ? std::vector<std::string_view>() : credentials_in(text)) {
    const auto start = static_cast<std::size_t>(credential.data() - text.data());
    found.push_back({start, start + credential.size()});
  }
  const bool is_shortened = text.contains("…");
  if (found.empty() && !is_shortened) return std::nullopt;

  // Secrets that overlap share one mask, so that none is left half masked.
  std::ranges::sort(found, {}, &Span::start);
  std::string out;
  std::size_t done = 0;
  for (const auto [start, end] : found) {
    if (start >= done) out.append(text, done, start - done).append(masked);
    done = std::max(done, end);
  }
  out.append(text, done);

  for (const Redactor* scope = this; scope && is_shortened; scope = scope->outer_) {
    const std::shared_lock lock(scope->mutex_);
    for (const std::string& secret : scope->secrets_) mask_fragments(out, secret);
  }
  return out == text ? std::nullopt : std::optional(std::move(out));
}

std::optional<Value> Redactor::masked_value(const Value& value, std::string_view key,
                                            Match match) const {
  const bool goes_by_place = match != Match::KnownOnly;
  if (value.is_string()) {
    if (goes_by_place && is_header_list(key) && has_credential_header(value.string()))
      return Value(masked);
    auto text = masked_text(value.string(), match);
    const bool is_name =
        text && holds_a_name(key) && (match == Match::WholeWords || is_written(value.string()));
    return text && !is_name ? std::optional<Value>(std::move(*text)) : std::nullopt;
  }
  if (value.is_array()) {
    Array items;
    for (std::size_t i = 0; i < value.array().size(); ++i) {
      auto item = masked_value(value.array()[i], {}, match);
      if (item && items.empty()) items = value.array();
      if (item) items[i] = std::move(*item);
    }
    return items.empty() ? std::nullopt : std::optional<Value>(std::move(items));
  }
  if (!value.is_object()) return std::nullopt;

  Object members;
  bool is_changed = false;
  const std::string& type = value["type"].string();
  for (const auto& [name, member] : value.object()) {
    const auto shown = goes_by_place && member.is_string() && is_credential(name, key, type)
                           ? Value(masked)
                           : masked_value(member, name, match);
    auto shown_name = match != Match::WholeWords ? masked_text(name, match) : std::nullopt;
    if (shown_name && is_written(name)) shown_name.reset();
    is_changed = is_changed || shown || shown_name;
    members.add(shown_name.value_or(name), shown.value_or(member));
  }
  return is_changed ? std::optional<Value>(std::move(members)) : std::nullopt;
}

std::string Redactor::redact(const std::string& text) const {
  return masked_text(text, Match::Anywhere).value_or(text);
}

Value Redactor::redact(const Value& value) const {
  return masked_value(value, {}, Match::Anywhere).value_or(value);
}

Value Redactor::redact_data(const Value& value) const {
  return masked_value(value, {}, Match::KnownOnly).value_or(value);
}

Value Redactor::redact_definition(const Value& value) const {
  return masked_value(value, {}, Match::WholeWords).value_or(value);
}

Error Redactor::redact(Error error) const {
  for (std::string* text : {&error.code, &error.message, &error.hint, &error.excerpt}) {
    *text = redact(*text);
  }
  return error;
}

Error without_samples(Error error) {
  std::ranges::sort(error.samples, std::greater(), &std::string::size);
  for (const std::string& sample : std::exchange(error.samples, {})) {
    // A data flow's message is JSON.
    const std::string quoted = to_json(sample);
    for (const std::string& form : {sample, quoted.substr(1, quoted.size() - 2)})
      error.message = replace_all(error.message, form, masked);
  }
  return error;
}

}  // namespace weir
