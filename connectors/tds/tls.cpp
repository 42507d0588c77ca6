#include "connectors/tds/tls.hpp"

#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>

#include <cstdint>

#include "core/error.hpp"

namespace weir::connectors {
namespace {

bool use_own_certificate(SSL_CTX* context) {
  constexpr long day = 24L * 60 * 60;
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(EVP_RSA_gen(2048), EVP_PKEY_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(X509_new(), X509_free);
  std::uint32_t serial = 0;
  if (!key || !certificate ||
      RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) != 1)
    return false;

  X509* made = certificate.get();
  X509_set_version(made, X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), serial + std::uint64_t{1});
  X509_gmtime_adj(X509_getm_notBefore(made), -day);
  X509_gmtime_adj(X509_getm_notAfter(made), 3650 * day);
  const std::unique_ptr<X509_NAME, decltype(&X509_NAME_free)> name(X509_NAME_new(), X509_NAME_free);
  X509_NAME_add_entry_by_txt(name.get(), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>("weir"), -1, -1, 0);
  X509_set_subject_name(made, name.get());
  X509_set_issuer_name(made, name.get());
  X509_set_pubkey(made, key.get());
  return X509_sign(made, key.get(), EVP_sha256()) > 0 &&
         SSL_CTX_use_certificate(context, made) == 1 &&
         SSL_CTX_use_PrivateKey(context, key.get()) == 1;
}

}  // namespace

std::shared_ptr<SSL_CTX> server_tls(const Path& certificate, const Path& key) {
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  // Within TDS 7.4, clients can shake hands only as TLS 1.2 does.
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_max_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);

  if (certificate.empty()) {
    if (!use_own_certificate(context.get()))
      throw Error("CannotListen", "Could not make a certificate.");
  } else if (SSL_CTX_use_certificate_chain_file(context.get(), certificate.c_str()) != 1 ||
             SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM) != 1 ||
             SSL_CTX_check_private_key(context.get()) != 1) {
    throw Error("CannotListen", "Could not use the certificate and its key.",
                "both must be PEM files, and belong together");
  }
  return context;
}

}  // namespace weir::connectors
