#include "connectors/stores/azure_account.hpp"

#include <azure/core/http/curl_transport.hpp>
#include <azure/identity/client_secret_credential.hpp>
#include <azure/identity/default_azure_credential.hpp>
#include <map>
#include <mutex>

#include "connectors/connection_string.hpp"
#include "connectors/http/client.hpp"
#include "connectors/stores/azure_store.hpp"
#include "core/encoding.hpp"
#include "core/text.hpp"

namespace weir::connectors {
namespace {

namespace blobs = Azure::Storage::Blobs;

// What Microsoft publishes for its storage emulator.
constexpr std::string_view emulator =
    "AccountName=devstoreaccount1;BlobEndpoint=http://127.0.0.1:10000/devstoreaccount1;AccountKey="
    "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==";

ConnectionString parts_of(const std::string& address) {
  if (!istarts_with(address, "http")) {
    const ConnectionString parts(address);
    return iequals(parts.find("UseDevelopmentStorage"), "true") ? ConnectionString(emulator)
                                                                : parts;
  }
  ConnectionString parts;
  const std::size_t mark = std::min(address.find('?'), address.size());
  parts.set("BlobEndpoint", address.substr(0, mark));
  parts.set("SharedAccessSignature", address.substr(mark));
  return parts;
}

[[noreturn]] void refuse(std::string message, std::string hint) {
  throw Error("InvalidConfiguration", std::move(message), std::move(hint));
}

template <class Options>
Options with_transport() {
  Azure::Core::Http::CurlTransportOptions transport;
  transport.ConnectionTimeout = std::chrono::seconds(15);
  transport.EnableCurlSslCaching = false;  // With it, this version leaks 7 KB for each connection.
  if (const char* file = authority_file()) transport.CAInfo = file;
  Options options;
  options.Transport.Transport = std::make_shared<Azure::Core::Http::CurlTransport>(transport);
  options.Retry.RetryDelay = std::chrono::milliseconds(250);
  return options;
}

std::shared_ptr<Azure::Core::Credentials::TokenCredential> identity_for(
    const ConnectionString& parts) {
  if (!parts.find("ClientSecret").empty()) {
    auto asking = with_transport<Azure::Identity::ClientSecretCredentialOptions>();
    if (!parts.find("AuthorityHost").empty()) asking.AuthorityHost = parts.find("AuthorityHost");
    return std::make_shared<Azure::Identity::ClientSecretCredential>(
        parts.find("TenantId"), parts.find("ClientId"), parts.find("ClientSecret"), asking);
  }
  if (!iequals(parts.find("Credential"), "default"))
    refuse("The storage account is given no credential.",
           "bind it with azure: and an AccountKey, a SharedAccessSignature, a TenantId, ClientId "
           "and ClientSecret, or Credential=default for a managed identity or az login");
  return std::make_shared<Azure::Identity::DefaultAzureCredential>(
      with_transport<Azure::Core::Credentials::TokenCredentialOptions>());
}

AzureAccount signed_in(const std::string& url, const std::string& container,
                       const ConnectionString& parts) {
  using Client = blobs::BlobServiceClient;
  const auto options = with_transport<blobs::BlobClientOptions>();
  const std::string name = parts.find("AccountName");
  if (const std::string text = parts.find("AccountKey"); !text.empty()) {
    if (!from_base64(text))
      refuse("The storage account's key is not in Base64.", "copy it again, whole");
    const auto key = std::make_shared<Azure::Storage::StorageSharedKeyCredential>(name, text);
    return {Client(url, key, options), url, container, name, key};
  }
  if (const std::string sas = parts.find("SharedAccessSignature"); !sas.empty())
    return {Client(cat(url, sas.starts_with('?') ? "" : "?", sas), options), url, container, name};
  const auto identity = identity_for(parts);
  return {Client(url, identity, options), url, container, name, nullptr, identity};
}

AzureAccount read_account(const std::string& address) {
  ConnectionString parts = parts_of(address);
  std::string url = replace_all(parts.find("BlobEndpoint"), ".dfs.core.", ".blob.core.");
  const auto setting = [&](const char* key, const char* usual) {
    return parts.find(key).empty() ? usual : parts.find(key);
  };
  if (url.empty() && parts.find("AccountName").empty())
    refuse("The address of the storage account has no AccountName and no BlobEndpoint.",
           "copy its connection string from the portal");
  if (url.empty())
    url = cat(setting("DefaultEndpointsProtocol", "https"), "://", parts.find("AccountName"),
              ".blob.", setting("EndpointSuffix", "core.windows.net"));
  while (url.ends_with('/')) url.pop_back();
  // An emulator has the account's name in the path, and Azure has it in the host.
  std::vector<std::string> steps = split(url, "/");
  if (steps.size() < 3 || !is_one_of(steps[0], "http: https:"))
    refuse("The storage account's endpoint is not a URL.", {});
  const bool is_in_path =
      steps.size() > 3 &&
      (steps[2].starts_with("localhost") || steps[2].starts_with('[') || !steps[2].contains('.') ||
       steps[2].find_first_not_of("0123456789.:") == std::string::npos);
  const std::size_t count = is_in_path ? 4 : 3;
  if (parts.find("AccountName").empty())
    parts.set("AccountName", is_in_path ? steps[3] : steps[2].substr(0, steps[2].find('.')));
  const std::string container = steps.size() > count ? steps[count] : "";
  steps.resize(count);
  url = join(steps, "/");
  return signed_in(url, container, parts);
}

}  // namespace

std::shared_ptr<const AzureAccount> azure_account(const std::string& address) {
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<const AzureAccount>> known;
  const std::scoped_lock lock(mutex);
  auto& account = known[address];
  if (!account) account = std::make_shared<AzureAccount>(read_account(address));
  return account;
}

std::vector<std::string> azure_secrets(const std::string& address) {
  const ConnectionString parts = parts_of(address);
  std::vector<std::string> secrets = parts.secrets();
  for (const std::string& pair : split(parts.find("SharedAccessSignature"), "&")) {
    if (const std::size_t at = pair.find("sig="); at <= 1)
      secrets.insert(secrets.end(), {pair.substr(at + 4), percent_decode(pair.substr(at + 4))});
  }
  return secrets;
}

}  // namespace weir::connectors
